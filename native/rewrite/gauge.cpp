#include "rewrite/gauge.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "ir/pulses.hpp"
#include "ir/random.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

namespace {

// A CZ lets a Z rotation through on either leg, turns an X on one leg into XZ, and can be built in either
// direction. None of that changes the circuit, but it decides how many gates the slots in between need.
class GaugeAnnealer {
    static constexpr uint8_t BARE = 2;  // The role of no dressing at all, which spares a product.

    // The one-qubit gate between two operations on a wire.
    struct Slot {
        Bloch rotation;
        Slack slack;
        uint8_t lead = BARE, trail = BARE;  // The roles that it has in the entanglers on either side.
        float weight = 1;
    };
    struct Step {
        const Gate* gate;
        int first_after, legs = 0;  // The slots after it are numbered by leg.
        bool reversed = false, reversible = false;
    };

    const Basis& basis;
    const Dressing dressing;
    const std::array<Bloch, 2> trails, leads;
    Random random;
    std::vector<Slot> slots;
    std::vector<Rotation> given;  // Each slot's gate before annealing, with its sign.
    std::vector<Step> steps;
    std::vector<int> last_slot, slot_before;  // For each wire, and for each slot.

    std::span<const int> before(const Step& step) const {
        return {slot_before.data() + step.first_after, size_t(step.legs)};
    }
    static auto after(const Step& step) {
        return std::views::iota(step.first_after, step.first_after + step.legs);
    }

    float price(const Bloch& physical, const Slot& slot) const {
        auto [pulses, phases] = count_pulses(physical, slot.slack);
        return slot.weight * (pulses + basis.phase_price * phases);
    }
    void dress(Slot& before, Slot& after, int role) const {
        before.trail = dressing.before[role].is_identity() ? BARE : role;
        after.lead = dressing.after[role].is_identity() ? BARE : role;
    }
    Bloch led(const Bloch& r, const Slot& slot) const { return slot.lead == BARE ? r : r * leads[slot.lead]; }
    Bloch trailed(const Bloch& r, const Slot& slot) const {
        return slot.trail == BARE ? r : trails[slot.trail] * r;
    }
    Bloch physical(const Slot& slot) const { return trailed(led(slot.rotation, slot), slot); }

    // Moves the best Z rotation from one slot to the other, and returns their price.
    float regauge(Slot& before, Slot& after) {
        const Bloch entering = led(before.rotation, before), leaving = trailed(after.rotation, after);
        float best = 1e9;
        auto attempt = [&](double cosine, double sine) {
            return price(trailed(entering.then_about_z(cosine, sine), before), before) +
                   price(led(leaving.after_about_z(cosine, -sine), after), after);
        };
        std::pair<double, double> chosen;
        float lowest = 1e9;
        // Slots get cheaper only where an entry vanishes, so try the angles that take these vectors to an
        // axis.
        auto align = [&](double x, double y) {
            double length = std::sqrt(x * x + y * y);
            if (length < 1e-4) return;
            double cosine = x / length, sine = -y / length;
            for (int quarter = 0; quarter < 4; ++quarter, std::swap(cosine, sine), cosine = -cosine) {
                float total = attempt(cosine, sine), noisy = total + 0.05f * float(random.unit());
                if (noisy < lowest) lowest = noisy, best = total, chosen = {cosine, sine};
            }
        };
        int column = random.below(3) ? Z : Y, row = random.below(3) ? Z : Y;
        if (negligible(entering.m[X][column]) && negligible(entering.m[Y][column])) column = X;
        if (negligible(leaving.m[row][X]) && negligible(leaving.m[row][Y])) row = X;
        align(entering.m[X][column], entering.m[Y][column]);
        align(leaving.m[row][X], leaving.m[row][Y]);
        if (best == 1e9f) align(1, 0);
        before.rotation = before.rotation.then_about_z(chosen.first, chosen.second);
        after.rotation = after.rotation.after_about_z(chosen.first, -chosen.second);
        return best;
    }

    void visit(Step& step, double temperature) {
        bool reversed = step.reversed != (step.reversible && random.below(3) == 0);
        const bool flips[] = {random.below(3) == 0, random.below(3) == 0};
        Slot before[2], after[2];
        float change = 0;
        for (int leg = 0; leg < 2; ++leg) {
            before[leg] = slots[this->before(step)[leg]], after[leg] = slots[step.first_after + leg];
            change -= price(physical(before[leg]), before[leg]) + price(physical(after[leg]), after[leg]);
            if (flips[leg]) {
                before[leg].rotation = Bloch::half_turn(X) * before[leg].rotation;
                after[leg].rotation = after[leg].rotation * Bloch::half_turn(X);
            }
            if (flips[1 - leg]) after[leg].rotation = after[leg].rotation.after_about_z(-1, 0);
            dress(before[leg], after[leg], leg ^ reversed);
            change += regauge(before[leg], after[leg]);
        }
        if (change > 1e-3 && random.unit() > std::exp(-change / temperature)) return;
        step.reversed = reversed;
        for (int leg = 0; leg < 2; ++leg)
            slots[this->before(step)[leg]] = before[leg], slots[step.first_after + leg] = after[leg];
    }

    // Depth counts as much as all one-qubit gates together, so slots weigh more the more long paths cross
    // them. Returns what is being minimised.
    double reweigh() {
        constexpr double SOFTNESS = 1.5;
        auto soft_max = [](double a, double b) {
            return std::max(a, b) + SOFTNESS * std::log1p(std::exp(-std::abs(a - b) / SOFTNESS));
        };
        std::vector<double> length(slots.size()), to(slots.size()), from(slots.size()), depth(slots.size());
        double total = 1, longest = 1, all_paths = 0;
        for (size_t slot = 0; slot < slots.size(); ++slot) {
            auto [pulses, phases] = count_pulses(physical(slots[slot]), slots[slot].slack);
            total += length[slot] = pulses + basis.phase_price * phases;
        }
        for (const Step& step : steps) {
            double soft = -1e9, hard = 0;
            for (int slot : before(step))
                soft = soft_max(soft, to[slot] + length[slot]),
                hard = std::max(hard, depth[slot] + length[slot]);
            for (int slot : after(step)) to[slot] = soft + 1, depth[slot] = hard + 1;
        }
        for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
            double soft = -1e9;
            for (int slot : after(*step)) soft = soft_max(soft, from[slot] + length[slot]);
            for (int slot : before(*step)) from[slot] = soft + 1;
        }
        for (int slot : last_slot)
            all_paths = soft_max(all_paths, to[slot] + length[slot]),
            longest = std::max(longest, depth[slot] + length[slot]);
        for (size_t slot = 0; slot < slots.size(); ++slot) {
            double share = std::exp((to[slot] + length[slot] + from[slot] - all_paths) / SOFTNESS);
            slots[slot].weight += 0.3 * (1 + std::min(4.0, share * total / longest) - slots[slot].weight);
        }
        return total * longest;
    }

public:
    GaugeAnnealer(const Circuit& circuit, const Basis& basis, bool from_zero, uint64_t seed)
        : basis(basis),
          dressing(Dressing::of(basis.entangler)),
          trails{Bloch::of(dressing.before[0]), Bloch::of(dressing.before[1])},
          leads{Bloch::of(dressing.after[0]), Bloch::of(dressing.after[1])},
          random(seed),
          slots(circuit.qubits, Slot{{}, {from_zero}}),
          given(circuit.qubits),
          last_slot(identity_permutation(circuit.qubits)),
          slot_before(circuit.qubits) {
        slots.reserve(circuit.qubits + 2 * circuit.gates.size()), given.reserve(slots.capacity());
        for (const Gate& gate : circuit.gates) {
            if (gate.kind == Kind::LOCAL) {
                Rotation& rotation = given[last_slot[gate.qubits[0]]];
                rotation = gate.rotation * rotation;
                continue;
            }
            Step step{&gate, int(slots.size())};
            for (int qubit : circuit.qubits_of(gate)) {
                slots[last_slot[qubit]].slack.end = gate.kind == Kind::MEASURE || gate.kind == Kind::RESET;
                slot_before.push_back(std::exchange(last_slot[qubit], slots.size())), ++step.legs;
                slots.push_back({{}, {gate.kind == Kind::RESET}});
                given.emplace_back();
            }
            if (gate.kind == Kind::CZ) {
                int a = gate.qubits[0], b = gate.qubits[1];
                bool forward = basis.allows(a, b), backward = basis.allows(b, a);
                if (!forward && !backward) throw std::invalid_argument("a gate is not on a coupler");
                step.reversible = forward && backward;
                step.reversed = !forward;
                for (int leg = 0; leg < 2; ++leg)
                    dress(slots[this->before(step)[leg]], slots[step.first_after + leg], leg ^ step.reversed);
            }
            steps.push_back(std::move(step));
        }
        for (size_t slot = 0; slot < slots.size(); ++slot) slots[slot].rotation = Bloch::of(given[slot]);
    }

    // Cut short, it goes straight to its cold sweep, and if that was under way, ends there.
    void anneal(Work& work) {
        constexpr double HOT = 1.2, COLD = 0.15, VISIT = 0.9;
        constexpr int COLD_SWEEPS = 2, FEWEST_WARM = 3, MOST_SWEEPS = 1500, SHORT = 6000;
        const int fewest = COLD_SWEEPS + FEWEST_WARM * (steps.size() < SHORT);
        int sweeps = std::clamp<double>(work.allowance / (VISIT * steps.size() + 1), fewest, MOST_SWEEPS);
        const int warm = sweeps < COLD_SWEEPS + FEWEST_WARM ? 0 : sweeps - COLD_SWEEPS;
        for (int sweep = 0; sweep < sweeps; ++sweep) {
            if (sweep + 1 < sweeps && work.is_cut_short()) {
                if (sweep > warm) return;
                sweep = sweeps - 1;
            }
            if (warm && sweep % 4 == 1) reweigh();
            const double temperature = sweep < warm ? HOT + (COLD - HOT) * sweep / sweeps : 1e-3;
            for (Step& step : steps)
                if (step.gate->kind == Kind::CZ)
                    visit(step, temperature);
                else if (step.gate->kind == Kind::RZ)
                    regauge(slots[before(step)[0]], slots[step.first_after]);
        }
    }

    // Annealing knows no signs. They come back by following, on each wire, the gate that takes the given
    // circuit so far to the new one: it passes each entangler, and is a sign wherever nothing can pass.
    CircuitPtr result(const CircuitPtr& source) const {
        Circuit out(source);
        std::vector<Rotation> gauge(last_slot.size());
        auto write_slot = [&](int qubit, int slot, bool passes) {
            Rotation rotation = slots[slot].rotation.lifted();
            if (rotation.off_diagonal() + std::abs(rotation.v[Z]) > 1e-15)
                out.local(qubit, rotation);
            else
                rotation = {};
            gauge[qubit] = rotation * gauge[qubit] * given[slot].inverse();
            if (passes)
                out.account.make_polar(gauge[qubit]);
            else
                out.account.substitute(std::exchange(gauge[qubit], {}), {});
        };
        for (const Step& step : steps) {
            const auto qubits = source->qubits_of(*step.gate);
            const Kind kind = step.gate->kind;
            for (size_t leg = 0; leg < qubits.size(); ++leg)
                write_slot(qubits[leg], before(step)[leg], kind == Kind::CZ || kind == Kind::RZ);
            out.open_window(step.gate - source->gates.data());
            if (kind != Kind::CZ) {
                out.add(*step.gate);
                continue;
            }
            const bool flips[] = {gauge[qubits[0]].flips_z(), gauge[qubits[1]].flips_z()};
            // An X that passes a CZ leaves a Z on the other leg, which is i times a half turn.
            for (int leg = 0; leg < 2; ++leg)
                if (flips[1 - leg]) gauge[qubits[leg]] = gauge[qubits[leg]] * Rotation::half_turn(Z);
            if (flips[0] != flips[1]) out.account.phase = wrapped(out.account.phase - QUARTER);
            out.cz(qubits[step.reversed], qubits[!step.reversed]);
        }
        for (size_t qubit = 0; qubit < last_slot.size(); ++qubit) write_slot(qubit, last_slot[qubit], false);
        return out.finished(Circuit::ANNEALED);
    }
};

}  // namespace

CircuitPtr with_gauge_annealed(const CircuitPtr& source, const Basis& basis, bool from_zero, Work& work,
                               uint64_t seed) {
    const CircuitPtr circuit = lowered(source);
    GaugeAnnealer annealer(*circuit, basis, from_zero, seed);
    annealer.anneal(work);
    return annealer.result(circuit);
}

}  // namespace qutuner
