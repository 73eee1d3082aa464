#include <algorithm>
#include <map>
#include <ranges>

#include "ir/beam.hpp"
#include "ir/timing.hpp"
#include "routing/router.hpp"

namespace qutuner {

namespace {

// Branch and bound over the ways to embed the couplers that a circuit uses.
class Relocation {
    struct Use {
        int pulses = 0, readouts = 0;
        double idle_s = 0;
        std::map<int, int> gates;  // By the other wire.
    };
    const Coupling& coupling;
    std::vector<Use> uses;
    std::vector<int> order, site_of;  // The wires in use, each after a partner if it can be, busiest first.
    std::vector<double> least_from;   // A bound on what the wires from each place in that order lose.
    std::vector<bool> taken;
    double best_loss = 0;
    int steps_left = 0;

    // With the wires that are placed already. Infinite if one of them is out of reach.
    double loss_at(int wire, int site) const {
        double loss = uses[wire].pulses * coupling.noise.pulse[site] +
                      uses[wire].readouts * coupling.noise.readout[site];
        if (uses[wire].idle_s) loss += uses[wire].idle_s * coupling.noise.decay_rates[site];
        for (auto [other, count] : uses[wire].gates)
            if (site_of[other] != NOWHERE)
                loss += coupling.adjacent(site, site_of[other])
                            ? count * coupling.gate_loss(site, site_of[other])
                            : INFINITY;
        return loss;
    }

    void add_idle_times(const Circuit& circuit) {
        LateSchedule schedule(circuit.qubits);
        for (const Gate& gate : circuit.gates | std::views::reverse) {
            const bool is_pulse = gate.kind == Kind::LOCAL && !gate.rotation.is_diagonal();
            const bool takes_time = is_pulse || gate.kind == Kind::MEASURE;
            const double duration = gate.cost() * coupling.noise.gate_s + takes_time * coupling.noise.pulse_s;
            schedule.add_earlier(circuit.qubits_of(gate), duration, gate.kind != Kind::BARRIER);
        }
        for (int wire = 0; wire < circuit.qubits; ++wire) uses[wire].idle_s = schedule.idle[wire];
    }

    void extend(size_t place, double loss) {
        if (loss + least_from[place] >= best_loss) return;
        if (place == order.size()) return void((best = site_of, best_loss = loss));
        const int wire = order[place];
        const auto& gates = uses[wire].gates;
        const auto anchor =
            std::ranges::find_if(gates, [&](auto pair) { return site_of[pair.first] != NOWHERE; });
        std::vector<Ranked> choices;
        for (int site : anchor == gates.end() ? coupling.sites : coupling.neighbours[site_of[anchor->first]])
            if (!taken[site] && coupling.neighbours[site].size() >= gates.size())
                choices.push_back({float(loss_at(wire, site)), site});
        // A wire with no partner comes after all that have one, so its best site is the only one worth
        // trying.
        keep_best(choices, gates.empty() ? 1 : choices.size());
        const int share = steps_left / (choices.size() + 1);
        for (auto [added, site] : choices) {
            if (!place) steps_left = share;
            if (--steps_left < 0) continue;
            taken[site_of[wire] = site] = true;
            extend(place + 1, loss + added);
            taken[site] = false, site_of[wire] = NOWHERE;
        }
    }

public:
    std::vector<int> best;  // Empty unless it is less noisy than where the circuit is.

    Relocation(const Circuit& circuit, const Coupling& coupling)
        : coupling(coupling), uses(circuit.qubits), site_of(circuit.qubits, NOWHERE), taken(coupling.size) {
        for (const Gate& gate : circuit.gates) {
            const Qubits& q = gate.qubits;
            if (gate.is_entangler()) ++uses[q[0]].gates[q[1]], ++uses[q[1]].gates[q[0]];
            if (gate.kind == Kind::LOCAL) uses[q[0]].pulses += !gate.rotation.is_diagonal();
            // A device's own measurements are opaque, with a bit beside the one for variables.
            const bool writes_bit = gate.kind == Kind::OPAQUE && q.size() == 1 &&
                                    (*circuit.fences)[gate.reference].clbits.size() > 1;
            if (gate.kind == Kind::MEASURE || writes_bit) ++uses[q[0]].readouts;
        }
        if (!coupling.noise.decay_rates.empty()) add_idle_times(circuit);
        std::vector<std::tuple<int, int, int>> claims;  // Listed partners, gates with those, and all uses.
        for (const Use& use : uses)
            claims.emplace_back(0, !use.gates.empty(), use.pulses + use.readouts + use.gates.size());
        double quietest = INFINITY;
        for (int site : coupling.sites)
            for (int next : coupling.neighbours[site])
                quietest = std::min<double>(quietest, coupling.gate_loss(site, next));
        for (int wire; std::ranges::max(claims) > std::tuple{0, 0, 0};) {
            order.push_back(wire = std::ranges::max_element(claims) - claims.begin());
            claims[wire] = {-coupling.size, 0, 0};
            double& least =
                least_from.emplace_back(uses[wire].readouts * std::ranges::min(coupling.noise.readout));
            if (uses[wire].idle_s) least += uses[wire].idle_s * std::ranges::min(coupling.noise.decay_rates);
            for (auto [other, count] : uses[wire].gates) {
                ++std::get<0>(claims[other]), std::get<1>(claims[other]) += count;
                if (site_of[other] != NOWHERE) least += count * quietest;
            }
            best_loss += loss_at(wire, wire), site_of[wire] = wire;
        }
        least_from.push_back(0);
        std::partial_sum(least_from.rbegin(), least_from.rend(), least_from.rbegin());
        std::ranges::fill(site_of, NOWHERE);
        best_loss *= 1 - 1e-4;
    }

    void search(int steps) { steps_left = steps, extend(0, 0); }
};

}  // namespace

CircuitPtr relocated(const CircuitPtr& circuit, const Coupling& coupling, const Work& work) {
    auto has_legs = [](const Fence& fence) { return fence.first_leg != NOWHERE; };
    if (coupling.noise.is_silent || std::ranges::any_of(*circuit->fences, has_legs)) return circuit;
    Relocation relocation(*circuit, coupling);
    relocation.search(std::clamp(work.allowance / 2, 2e4, 3e5));
    std::vector<int>& site_of = relocation.best;
    if (site_of.empty()) return circuit;

    // The source's idle qubits take working sites before the ancillas do.
    std::vector<int> spare = coupling.sites;
    for (int site = 0; site < coupling.size; ++site)
        if (!std::ranges::binary_search(coupling.sites, site)) spare.push_back(site);
    std::erase_if(spare, [&](int site) { return std::ranges::count(site_of, site); });
    for (auto next = spare.begin(); int wire : circuit->starts)
        if (site_of[wire] == NOWHERE) site_of[wire] = *next++;

    Circuit out(circuit);
    for (int index = 0; const Gate& gate : circuit->gates)
        out.open_window(index++), out.add_moved(gate, [&](int wire) { return site_of[wire]; });
    for (auto* wires : {&out.starts, &out.ends})
        for (int& wire : *wires) wire = site_of[wire];
    return out.finished(circuit->form);
}

}  // namespace qutuner
