#include "rewrite/link_annealing.hpp"

#include <algorithm>
#include <utility>

#include "rewrite/link_schedule.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"

namespace qutuner {

namespace {

// Gates that no fence separates, and the fences that follow them.
struct Stretch {
    std::vector<Gate> gates, fences;
    int links = 0, qubits = 0;
};

std::vector<Stretch> stretches_of(const Circuit& circuit) {
    constexpr size_t LONGEST = 100'000;  // A network takes several times the room of its gates.
    std::vector<Stretch> stretches(1);
    std::vector<size_t> reached(circuit.qubits + circuit.clbits), counted(circuit.qubits, SIZE_MAX);
    size_t first_open = 0;
    for (const Gate& gate : circuit.gates) {
        const bool is_fence = gate.is_fence() || gate.pinned;
        size_t number = first_open;
        circuit.for_each_wire(gate, [&](int wire) { number = std::max(number, reached[wire]); });
        circuit.for_each_wire(gate, [&](int wire) { reached[wire] = number + is_fence; });
        if (number == stretches.size()) stretches.emplace_back();
        (is_fence ? stretches[number].fences : stretches[number].gates).push_back(gate);
        if (is_fence) continue;
        stretches[number].links += gate.is_entangler();
        for (int qubit : gate.qubits)
            stretches[number].qubits += std::exchange(counted[qubit], number) != number;
        if (stretches[number].gates.size() == LONGEST) first_open = number + 1;
    }
    return stretches;
}

// Some gates as a network, and as the links that realise it.
class LinkedNetwork {
    static constexpr int MERGED = -2;  // The term of a rotation that has joined another.
    Network network{0};

    static uint8_t letter_of(const Frame& frame, int wire, const Pauli& pauli) {
        return pauli.anticommutes(frame.zs[wire]) | pauli.anticommutes(frame.xs[wire]) << 1;
    }

public:
    std::vector<int> sites;  // Of its wires.
    std::vector<Element> elements;

    LinkedNetwork(const std::vector<Gate>& gates, int qubits) {
        std::vector<int> wire_of(qubits, NOWHERE);
        for (const Gate& gate : gates)
            for (int qubit : gate.qubits)
                if (wire_of[qubit] == NOWHERE) wire_of[qubit] = sites.size(), sites.push_back(qubit);
        network = Network(sites.size());
        Frame links_only(sites.size());
        for (const Gate& gate : gates) {
            const Wire a = wire_of[gate.qubits[0]];
            if (gate.is_entangler()) {
                const Wire b = wire_of[gate.qubits[1]];
                const Link link{a, b, letter_of(links_only, a, network.zs[a]),
                                letter_of(links_only, b, network.zs[b])};
                elements.push_back({link}), links_only.append(link);
            }
            network.add(gate, wire_of);
            // Until they are written, the places of the terms are those of their elements.
            auto term = network.terms.end();
            while (term != network.terms.begin() && term[-1].place == NOWHERE) --term;
            for (; term != network.terms.end(); ++term) {
                const uint8_t letter = letter_of(links_only, a, term->axis);
                term->place = elements.size(), elements.push_back({{a, a, letter, letter}, MERGED});
            }
        }
        for (int number = 0; const auto& term : network.terms) elements[term.place].term = number++;
        std::erase_if(elements, [](const Element& element) { return element.term == MERGED; });
    }

    // Gives the wire on which each one's qubit ends.
    std::vector<int> write(const std::vector<int>& places, Circuit& out) {
        constexpr size_t REACH = 16;  // The terms come in an order that works.
        std::vector<Link> links;
        std::vector<Network::Term> terms;
        for (const Element& element : elements)
            if (element.is_link())
                links.push_back(element);
            else
                terms.emplace_back(std::move(network.terms[element.term])).place = links.size();
        network.terms = std::move(terms);
        return network.write(links, places, out, REACH);
    }
};

// The first stretch after which nothing needs two qubits to be side by side.
size_t first_without_sequel(const std::vector<Stretch>& stretches) {
    auto joins = [](const Gate& fence) { return fence.kind == Kind::OPAQUE || fence.pinned; };
    for (size_t number = stretches.size(); number-- > 0;) {
        if (std::ranges::any_of(stretches[number].fences, joins)) return number + 1;
        if (stretches[number].links) return number;
    }
    return 0;
}

class Rewriter {
    static constexpr double ONE_QUBIT_WEIGHT = 0.15;
    const Latitude& latitude;
    const AllowedPairs pairs;
    Work& work;
    LinkSchedule schedule;
    std::vector<bool> is_movable;
    std::vector<int> place_of;  // Where the qubit of each given wire is by now.

    void copy(const std::vector<Gate>& gates) {
        for (const Gate& gate : gates) out.add_moved(gate, [&](int qubit) { return place_of[qubit]; });
    }

    bool rewrites(const Stretch& stretch, bool is_last, double allowance) {
        const double converting = (1.5 + 0.03 * stretch.qubits) * stretch.gates.size();
        if (stretch.links < 3 || allowance < 2 * converting || !work.goes_on()) return false;
        LinkedNetwork linked(stretch.gates, out.qubits);
        work.done += converting;
        const std::vector<int>& sites = linked.sites;
        const double depth_weight = latitude.coupling.depth_weight;
        const Rules rules{.wires = int(sites.size()),
                          .may_link = [&](int a, int b) { return pairs.has(sites[a], sites[b]); },
                          .ends_anywhere = [&](int wire) { return is_last && is_movable[sites[wire]]; },
                          .permutes = pairs.permutes(),
                          // Where depth comes first, it is that of the entanglers alone.
                          .entangler = {latitude.has_cx, depth_weight < 1},
                          .gate_weight = ONE_QUBIT_WEIGHT,
                          .depth_weight = depth_weight};
        if (!schedule.improves(linked.elements, rules, allowance - converting)) return false;
        std::vector<int> places;
        for (int site : sites) places.push_back(place_of[site]);
        const std::vector<int> ends = linked.write(places, out);
        for (size_t wire = 0; wire < sites.size(); ++wire) place_of[sites[wire]] = places[ends[wire]];
        return true;
    }

public:
    Circuit out;

    Rewriter(const CircuitPtr& circuit, const Latitude& latitude, Work& work, uint64_t seed)
        : latitude(latitude),
          pairs(*circuit, latitude),
          work(work),
          schedule(work, seed),
          is_movable(circuit->qubits),
          place_of(identity_permutation(circuit->qubits)),
          out(circuit, Change::ROTATIONS) {
        for (int qubit = 0; qubit < latitude.movable_qubits; ++qubit)
            is_movable[circuit->ends.at(qubit)] = true;
    }

    // Stretches share the work by their links. Says whether any has changed.
    bool run() {
        const std::vector<Stretch> stretches = stretches_of(*out.previous);
        const size_t last = first_without_sequel(stretches);
        int links_left = out.previous->cost();
        bool has_changed = false;
        for (size_t number = 0; number < stretches.size(); ++number) {
            const Stretch& stretch = stretches[number];
            const bool is_rewritten =
                rewrites(stretch, number >= last, work.left() * stretch.links / std::max(links_left, 1));
            if (!is_rewritten) copy(stretch.gates);
            copy(stretch.fences), links_left -= stretch.links, has_changed |= is_rewritten;
        }
        for (int& end : out.ends) end = place_of[end];
        return has_changed;
    }
};

}  // namespace

CircuitPtr with_links_annealed(const CircuitPtr& source, const Latitude& latitude, Work& work,
                               uint64_t seed) {
    if (!work.allowance) return source;
    Rewriter rewriter(with_pairs_merged(source), latitude, work, seed);
    return rewriter.run() ? simplified(rewriter.out.finished()) : source;
}

}  // namespace qutuner
