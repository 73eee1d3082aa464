#include "rewrite/occurrences.hpp"

#include <set>
#include <utility>

namespace qutuner {

Skeleton::Skeleton(CircuitPtr source) : circuit(std::move(source)), earlier_local(circuit->gates.size()) {
    std::vector<int> last_leg(circuit->qubits, NOWHERE);
    for (int index = 0; index < std::ssize(circuit->gates); ++index) {
        const Gate& gate = circuit->gates[index];
        for (int wire : circuit->qubits_of(gate)) {
            int& last = last_leg[wire];
            if (gate.kind == Kind::CX) {
                if (last != NOWHERE) legs[last].next = legs.size();
                legs.push_back({wire, index, NOWHERE, last});
                last = legs.size() - 1;
            } else if (gate.kind != Kind::LOCAL) {
                last = NOWHERE;
            } else if (last != NOWHERE) {
                legs[last].between = gate.rotation * legs[last].between;
                earlier_local[index] = std::exchange(legs[last].last_local, index);
            }
        }
    }
}

// `image` gets the leg under each of the pattern's, and `reached` lists those that it has been set for.
bool Skeleton::lay(const Skeleton& pattern, std::vector<int>& image, std::vector<int>& reached,
                   double& rounded) const {
    auto joins = [&](int own, int found) {
        if (found == NOWHERE || own % 2 != found % 2) return false;
        if (image[own] == NOWHERE)
            for (int side : {0, 1}) image[own ^ side] = found ^ side, reached.push_back(own ^ side);
        return image[own] == found;
    };
    for (size_t place = 0; place < reached.size(); ++place) {
        const Leg &own = pattern.legs[reached[place]], &found = legs[image[reached[place]]];
        if (own.previous != NOWHERE && !joins(own.previous, found.previous)) return false;
        if (own.next == NOWHERE) continue;
        const Rotation rest = own.between.inverse() * found.between;
        if (!rest.is_identity() || !joins(own.next, found.next)) return false;
        rounded += length(rest.off_diagonal(), rest.v[Z]);
    }
    return reached.size() == image.size();
}

std::vector<Occurrence> Skeleton::occurrences(const Skeleton& pattern) const {
    std::vector<Occurrence> all;
    std::vector<int> image(pattern.legs.size(), NOWHERE), reached;
    for (int start = 0; start < std::ssize(legs) && !image.empty(); start += 2) {
        for (int own : reached) image[own] = NOWHERE;
        reached = {0, 1}, image[0] = start, image[1] = start + 1;
        Occurrence found;
        if (!lay(pattern, image, reached, found.rounded)) continue;
        found.wires.resize(pattern.circuit->qubits, NOWHERE);
        for (int own : reached) {
            const Leg& leg = legs[image[own]];
            found.wires[pattern.legs[own].wire] = leg.wire;
            if (own % 2) found.gates.push_back(leg.gate);
            if (pattern.legs[own].next == NOWHERE) continue;
            for (int local = leg.last_local; local != NOWHERE; local = earlier_local[local])
                found.gates.push_back(local);
        }
        const std::set<int> distinct(found.wires.begin(), found.wires.end());
        if (distinct.size() == found.wires.size() && !distinct.contains(NOWHERE)) all.push_back(found);
    }
    return all;
}

}  // namespace qutuner
