// Both routers work on a stand-in, whose angles are markers: symbols past the circuit's own, that no rewrite
// merges or drops. Where the markers end up gives the order.
#include "routing/unordered.hpp"

#include <map>
#include <stdexcept>

#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"
#include "routing/route_writer.hpp"
#include "routing/router.hpp"
#include "routing/synthesiser.hpp"

namespace qutuner {

namespace {

using Term = TrotterStep::Term;
using Wires = std::span<const Wire>;

// With no gates, and no record of where it came from.
Circuit fresh_like(const Circuit& circuit) {
    Circuit out(circuit.qubits, circuit.clbits);
    out.pool = circuit.pool, out.fences = circuit.fences, out.account = circuit.account;
    out.starts = circuit.starts, out.ends = circuit.ends, out.change = Change::ROTATIONS;
    return out;
}

// `write(out, step, wires, fence)` adds what stands for the fence of that step.
template <class Write>
CircuitPtr with_steps_written(const Circuit& circuit, const std::vector<TrotterStep>& steps, Write write,
                              Circuit::Form form = Circuit::ANY) {
    std::map<int, int> step_at;
    for (int index = 0; const TrotterStep& step : steps) step_at[step.fence] = index++;
    Circuit out = fresh_like(circuit);
    for (const Gate& gate : circuit.gates)
        if (gate.is_fence() && step_at.contains(gate.reference))
            write(out, step_at[gate.reference], circuit.qubits_of(gate), gate);
        else
            out.add(gate);
    return out.finished(form);
}

void add_rotation(Circuit& out, const Term& term, Wires wires, Angle angle) {
    const int size = term.legs.size();
    auto wire = [&](int place) { return wires[term.legs[place]]; };
    auto basis = [&](int place) { return Rotation::to_z(term.letters[place] - 'X'); };
    for (int place = 0; place < size; ++place) out.local(wire(place), basis(place));
    for (int place = 1; place < size; ++place) out.add({Kind::CX, {wire(place - 1), wire(place)}});
    out.turn(wire(size - 1), Z, angle);
    for (int place = size - 1; place > 0; --place) out.add({Kind::CX, {wire(place - 1), wire(place)}});
    for (int place = 0; place < size; ++place) out.local(wire(place), basis(place).inverse());
}

// Each marker stands for some terms of one step.
class Markers {
    int first = 0;

public:
    struct Meaning {
        int step;
        std::vector<int> terms;
    };
    std::vector<Meaning> meanings;

    Markers(const Circuit& circuit, const std::vector<TrotterStep>& steps) {
        for (const Gate& gate : circuit.gates)
            if (gate.is_free()) first = std::max(first, gate.reference + 1);
        for (const TrotterStep& step : steps)
            for (const Term& term : step.terms) first = std::max(first, term.angle.symbol + 1);
    }
    Angle add(int step, std::vector<int> terms) {
        meanings.push_back({step, std::move(terms)});
        return {1, first + int(meanings.size()) - 1};
    }
    const Meaning* on(const Gate& gate) const {
        return gate.is_free() && gate.reference >= first ? &meanings[gate.reference - first] : nullptr;
    }
    // For each symbol, the step within which it may move.
    std::vector<int> groups(const std::vector<TrotterStep>& steps) const {
        std::vector<int> groups(first, NOWHERE);
        for (const Meaning& meaning : meanings)
            groups.push_back(steps[meaning.step].is_free ? meaning.step : NOWHERE);
        return groups;
    }
    void extend(std::vector<std::vector<int>>& orders, const Circuit& routed) const {
        for (const Gate& gate : routed.gates)
            if (const Meaning* meaning = on(gate))
                std::ranges::copy(meaning->terms, std::back_inserter(orders[meaning->step]));
    }
};

bool is_movable_pair(const TrotterStep& step, const Term& term) {
    return step.is_free && term.legs.size() == 2;
}

// Gates that commute with each other and with nothing around them, at about the price of each pair's terms.
void add_pair_markers(Circuit& out, const TrotterStep& step, int number, Wires wires, Markers& markers) {
    std::map<std::pair<int, int>, std::vector<int>> by_pair;
    for (int index = 0; const Term& term : step.terms) {
        if (is_movable_pair(step, term)) by_pair[std::minmax(term.legs[0], term.legs[1])].push_back(index);
        ++index;
    }
    for (int wire : wires) out.local(wire, Rotation::hadamard());
    for (const auto& [legs, terms] : by_pair) {
        const Qubits pair{wires[legs.first], wires[legs.second]};
        out.add({Kind::ZZ, pair, markers.add(number, terms)});
        if (terms.size() > 2) out.add({Kind::ZZ, pair, markers.add(number, {})});
    }
    for (int wire : wires) out.local(wire, Rotation::hadamard());
}

// The circuit, with the swaps that were found for its stand-in for as long as those serve.
CircuitPtr routed_like(const CircuitPtr& source, const Circuit& stand_in, const Coupling& coupling,
                       Work& work, uint64_t seed) {
    const CircuitPtr circuit = with_pairs_shortened(source);
    RouteRequest request{std::vector<int>(circuit->qubits)};
    for (int qubit = 0; qubit < circuit->qubits; ++qubit)
        request.starts[circuit->starts[qubit]] = stand_in.starts[qubit];
    for (const Gate& gate : stand_in.gates)
        if (gate.kind == Kind::SWAP) request.opening.push_back({Move::SWAP, gate.qubits[0], gate.qubits[1]});
    const Schedule schedule(*circuit);
    Random random(seed);
    const auto route = search_route(Partners(schedule), coupling, request, work, random);
    return with_pairs_merged(written(circuit, schedule, coupling, *route));
}

}  // namespace

Ordered order_by_swaps(const CircuitPtr& circuit, const std::vector<TrotterStep>& steps,
                       const Coupling& coupling, const std::vector<int>& starts, Work& work, uint64_t seed) {
    Markers markers(*circuit, steps);
    std::vector<std::vector<int>> orders(steps.size());
    auto add_others = [&](Circuit& out, int step, Wires wires, const Gate& fence) {
        for (int index = 0; const Term& term : steps[step].terms) {
            if (!is_movable_pair(steps[step], term))
                add_rotation(out, term, wires, term.angle), orders[step].push_back(index);
            ++index;
        }
        if (orders[step].size() < steps[step].terms.size()) out.add(fence);
    };
    auto add_pairs = [&](Circuit& out, int step, Wires wires, const Gate&) {
        add_pair_markers(out, steps[step], step, wires, markers);
    };
    const CircuitPtr rest = with_pairs_shortened(with_steps_written(*circuit, steps, add_others));
    const CircuitPtr stand_in =
        with_swaps_inserted(with_steps_written(*rest, steps, add_pairs), coupling, starts, work, seed);
    markers.extend(orders, *stand_in);

    const CircuitPtr ordered =
        with_steps_written(*circuit, steps, [&](Circuit& out, int step, Wires wires, const Gate&) {
            for (int index : orders[step])
                add_rotation(out, steps[step].terms[index], wires, steps[step].terms[index].angle);
        });
    const CircuitPtr routed = routed_like(ordered, *stand_in, coupling, work, seed);
    return {starts.empty() ? relocated(routed, coupling, work) : routed, orders};
}

Ordered order_by_synthesis(const CircuitPtr& circuit, const std::vector<TrotterStep>& steps,
                           const Coupling& coupling, const std::vector<int>& starts, bool from_zero,
                           Work& work, uint64_t seed) {
    if (!can_synthesise(*circuit, coupling, starts))
        return order_by_swaps(circuit, steps, coupling, starts, work, seed);
    Markers markers(*circuit, steps);
    const CircuitPtr stand_in =
        with_steps_written(*circuit, steps, [&](Circuit& out, int step, Wires wires, const Gate&) {
            for (int index = 0; const Term& term : steps[step].terms)
                add_rotation(out, term, wires, markers.add(step, {index++}));
        });
    const Synthesiser synthesiser(stand_in, coupling, from_zero, markers.groups(steps));
    std::optional<Solution> solution;
    try {
        solution = best_solution(synthesiser, starts, INT32_MAX, work, seed);
    } catch (const Abandoned&) {
        throw std::length_error("synthesis was cut short before its first result");
    }
    const CircuitPtr marked = synthesiser.written(solution.value());
    std::vector<std::vector<int>> orders(steps.size());
    markers.extend(orders, *marked);

    Circuit out = fresh_like(*marked);
    for (const Gate& gate : marked->gates)
        if (const auto* meaning = markers.on(gate))
            out.turn(gate.qubits[0], Z,
                     steps[meaning->step].terms[meaning->terms[0]].angle.times(gate.angle().value));
        else
            out.add(gate);
    const CircuitPtr routed = simplified(out.finished());
    return {starts.empty() ? relocated(routed, coupling, work) : routed, orders};
}

}  // namespace qutuner
