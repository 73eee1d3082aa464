#include <algorithm>
#include <map>
#include <utility>

#include "ir/random.hpp"
#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

namespace {

// What a wire holds along one path through the circuit, as the XOR of unknowns. Each unknown is 128 random
// bits, so a sum takes no more room than its terms.
using Value = unsigned __int128;

class Pairing {
    Random random{0};
    const Value one = unknown();
    std::vector<Value> values;
    std::map<std::pair<Value, Value>, Value> products;
    std::map<std::array<Value, 3>, int> waiting;
    struct Seen {
        int index;
        std::array<Value, 2> controls;
    };
    std::vector<Seen> last_onto;  // For each wire, the last Toffoli that had it as its target.
    std::vector<int> leanings;    // For each Toffoli, how much likelier its first control is to cancel.
    std::vector<std::pair<int, int>> pairs;

    Value unknown() {
        const Value high = random.bits();
        return high << 64 | random.bits();
    }
    void add_toffoli(int index, const Qubits& q) {
        const Value first = values[q[0]], second = values[q[1]], before = values[q[2]];
        const Seen seen{index, {first, second}}, last = std::exchange(last_onto[q[2]], seen);
        for (int own : {0, 1})
            for (int other : {0, 1})
                if (last.index != NOWHERE && seen.controls[own] == last.controls[other])
                    leanings[index] += 1 - 2 * own, leanings[last.index] += 1 - 2 * other;
        values[q[2]] ^= products.try_emplace(std::minmax(first, second), unknown()).first->second;
        for (bool exchanged : {false, true}) {
            const auto partner =
                waiting.find({exchanged ? second : first, exchanged ? first : second, before});
            if (partner == waiting.end()) continue;
            order[partner->second] = AS_GIVEN, order[index] = exchanged ? EXCHANGED : AS_GIVEN;
            pairs.emplace_back(partner->second, index), waiting.erase(partner);
            return;
        }
        waiting[{first, second, values[q[2]]}] = index;
    }

public:
    // Of a Toffoli's controls. The one that comes second has two CX gates, which may cancel with a
    // neighbour's.
    enum Order : uint8_t { UNPAIRED, AS_GIVEN, EXCHANGED };
    std::vector<Order> order;

    explicit Pairing(const Circuit& circuit)
        : last_onto(circuit.qubits, {NOWHERE}), leanings(circuit.gates.size()), order(circuit.gates.size()) {
        constexpr double EXACT = 1e-14;
        for (int qubit = 0; qubit < circuit.qubits; ++qubit) values.push_back(unknown());
        for (int index = 0; index < std::ssize(circuit.gates); ++index) {
            const Gate& gate = circuit.gates[index];
            const Qubits& q = gate.qubits;
            if (gate.kind == Kind::LOCAL && gate.rotation.off_diagonal() > EXACT) {
                values[q[0]] ^= gate.rotation.on_diagonal() <= EXACT ? one : unknown();
            } else if (gate.kind == Kind::CX) {
                values[q[1]] ^= values[q[0]];
            } else if (gate.kind == Kind::SWAP) {
                std::swap(values[q[0]], values[q[1]]);
            } else if (gate.kind == Kind::CCX) {
                add_toffoli(index, q);
            } else if (gate.kind == Kind::BARRIER || gate.kind == Kind::OPAQUE) {
                waiting.clear();  // The state there must not carry a stray phase.
            } else if (gate.is_fence()) {
                values[q[0]] = unknown();
            }
        }
        for (auto [first, second] : pairs)
            if (leanings[first] + (order[second] == AS_GIVEN ? 1 : -1) * leanings[second] > 0)
                order[first] = EXCHANGED, order[second] = order[second] == AS_GIVEN ? EXCHANGED : AS_GIVEN;
    }
};

}  // namespace

CircuitPtr with_toffolis_paired(const CircuitPtr& source) {
    if (!source->has(Kind::CCX)) return source;
    const CircuitPtr circuit = with_locals_merged(source);  // Hadamards that cancel would hide a value.
    const auto order = Pairing(*circuit).order;
    if (std::ranges::count(order, Pairing::UNPAIRED) == std::ssize(order)) return source;
    Circuit out(circuit, Change::PAIRED);
    for (size_t index = 0; index < order.size(); ++index) {
        if (order[index] == Pairing::UNPAIRED) {
            out.copy(index);
            continue;
        }
        const Qubits& q = circuit->gates[index].qubits;
        const int outer = q[order[index] == Pairing::AS_GIVEN], inner = q[0] + q[1] - outer, target = q[2];
        const Rotation h = Rotation::hadamard(), t = Rotation::about(Z, PI / 4);
        const size_t first = out.gates.size();
        out.open_window(index);
        out.local(target, t * h), out.add({Kind::CX, {outer, target}});
        out.local(target, t.inverse()), out.add({Kind::CX, {inner, target}});
        out.local(target, t), out.add({Kind::CX, {outer, target}});
        out.local(target, (t * h).inverse());
        std::fill(out.windows.begin() + first, out.windows.end(), out.window);
    }
    return out.finished();
}

}  // namespace qutuner
