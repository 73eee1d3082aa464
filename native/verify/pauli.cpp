#include "verify/pauli.hpp"

#include <numbers>

#include "verify/stabilisers.hpp"

namespace {

using Pair = std::array<Pauli, 2>;

bool flips(const Pauli& pauli, const Mask& wires) {
    for (size_t i = 0; i < wires.size(); ++i)
        if (pauli.words[i].x & wires[i]) return true;
    return false;
}

void drop_z(Pauli& pauli, const Mask& wires) {
    for (size_t i = 0; i < wires.size(); ++i) pauli.words[i].z &= ~wires[i];
}

// Whether every product of observables that can have a mean in circuit `side` has the same mean in the other.
// A product that flips a clean wire has mean 0; elimination finds a basis of those that flip none.
bool means_carry_over(std::vector<Pair> pairs, int side, const Mask& clean, int width, Budget& budget) {
    for (int wire = 0; wire < width; ++wire) {
        if (!(clean[wire / 64] >> wire % 64 & 1)) continue;
        budget.spend(10.0 * pairs.size() * clean.size());
        auto found = std::ranges::find_if(pairs, [&](const Pair& pair) { return pair[side].has_x(wire); });
        if (found == pairs.end()) continue;
        const Pair pivot = *found;
        pairs.erase(found);
        for (Pair& pair : pairs)
            if (pair[side].has_x(wire)) pair[0] *= pivot[0], pair[1] *= pivot[1];
    }
    return std::ranges::all_of(pairs, [&](Pair& pair) {
        drop_z(pair[0], clean), drop_z(pair[1], clean);
        return !flips(pair[1 - side], clean) && pair[0].words == pair[1].words &&
               pair[0].phase == pair[1].phase;
    });
}

std::vector<Pair> observable_pairs(const RotationForm& a, const RotationForm& b,
                                   const std::vector<Observable>& observables) {
    const Pauli nothing(int(a.x.size()));
    std::vector<Pair> pairs;
    for (const auto& [is_x, first, second] : observables)
        pairs.push_back({first < 0 ? nothing : (is_x ? a.x : a.z)[first],
                         second < 0 ? nothing : (is_x ? b.x : b.z)[second]});
    return pairs;
}

// Whether phase gates at the start could turn one axis into the other.
bool alike(const Pauli& a, const Pauli& b) {
    return std::ranges::equal(a.words, b.words,
                              [](auto p, auto q) { return p.x == q.x && !((p.z ^ q.z) & ~p.x); });
}

// Axes that look like counterparts, signed so that their angles agree. The observables come last.
std::vector<Pair> counterparts(const RotationForm& a, const RotationForm& b,
                               const std::vector<Observable>& observables, Budget& budget) {
    std::vector<Pair> pairs;
    std::vector<bool> taken(b.rotations.size());
    for (const Rotation& first : a.rotations) {
        budget.spend(2.0 * taken.size());
        for (size_t i = 0; i < taken.size(); ++i) {
            const Rotation& second = b.rotations[i];
            if (taken[i] || std::abs(std::abs(first.angle) - std::abs(second.angle)) > 1e-7 ||
                !alike(first.axis, second.axis))
                continue;
            taken[i] = true;
            pairs.push_back({first.axis, second.axis});
            if (first.angle * second.angle < 0) pairs.back()[1].phase ^= 2;
            break;
        }
    }
    for (Pair& pair : observable_pairs(a, b, observables))
        if (alike(pair[0], pair[1])) pairs.push_back(pair);
    return pairs;
}

// Starts the second circuit with the S and Z gates on zero wires that make it look most like the first.
// They leave its state as it is, so a bad guess can lose a proof but never make a false one.
void match_phases(const RotationForm& a, RotationForm& b, const std::vector<bool>& zero,
                  const std::vector<Observable>& observables, Budget& budget) {
    const int width = int(zero.size());
    std::vector<Pair> pairs = counterparts(a, b, observables, budget);
    auto start_with = [&](int wire, int turns) {
        budget.spend(4.0 * (b.rotations.size() + pairs.size() + 2 * width));
        Pauli axis(width);
        axis.words[wire / 64].z = uint64_t{1} << wire % 64;
        b.note(axis, turns), b.phase += turns * std::numbers::pi / 4;
        for (Rotation& rotation : b.rotations) conjugate(rotation.axis, axis, turns);
        for (Pair& pair : pairs) conjugate(pair[1], axis, turns);
        for (int row = 0; row < width; ++row)
            conjugate(b.x[row], axis, turns), conjugate(b.z[row], axis, turns);
    };
    for (int wire = 0; wire < width; ++wire) {
        int votes = 0;
        for (const auto& [first, second] : pairs)
            if (first.has_x(wire)) votes += first.has_z(wire) != second.has_z(wire) ? 1 : -1;
        if (zero[wire] && votes > 0) start_with(wire, 1);
    }

    // Z gates change the sign of each axis that flips an odd number of their wires: a linear system.
    std::erase_if(pairs, [](const Pair& pair) { return pair[0].words != pair[1].words; });
    std::vector<std::pair<int, size_t>> pivots;
    std::vector<bool> used(pairs.size());
    for (int wire = 0; wire < width; ++wire) {
        budget.spend(6.0 * pairs.size());
        size_t pivot = 0;
        while (pivot < pairs.size() && (used[pivot] || !pairs[pivot][0].has_x(wire))) ++pivot;
        if (!zero[wire] || pivot == pairs.size()) continue;
        used[pivot] = true, pivots.emplace_back(wire, pivot);
        for (size_t i = 0; i < pairs.size(); ++i)
            if (i != pivot && pairs[i][0].has_x(wire))
                pairs[i][0] *= pairs[pivot][0], pairs[i][1] *= pairs[pivot][1];
    }
    for (auto [wire, pivot] : pivots)
        if (pairs[pivot][0].phase != pairs[pivot][1].phase) start_with(wire, 2);
}

// The Cliffords and what is left of the miter agree on every state that is allowed, and so on |0...0>.
std::optional<double> phase_between(const RotationForm& a, const RotationForm& b, const RotationForm& miter,
                                    Budget& budget) {
    double phase = b.phase + miter.phase - a.phase;
    for (const auto& [axis, angle] : miter.rotations) {
        if (std::ranges::any_of(axis.words, &Pauli::Word::x)) return std::nullopt;
        phase += (axis.phase - 1) * angle / 2;
    }
    PhasedState state(int(a.x.size()), budget);
    for (const RotationForm* form : {&miter, &b})
        for (auto turn = form->clifford.rbegin(); turn != form->clifford.rend(); ++turn)
            state.rotate(turn->axis, turn->quarters);
    for (const Turn& turn : a.clifford) state.rotate(turn.axis, 8 - turn.quarters);
    const auto of_cliffords = state.phase_if_zero();
    return of_cliffords ? std::optional(phase + *of_cliffords) : std::nullopt;
}

// The miter undoes the first circuit's rotations and then does the second's, so it takes the state before
// the first's Clifford to the state before the second's.
Proof cancel(const RotationForm& a, const RotationForm& b, const Mask& clean,
             const std::vector<Observable>& observables, Budget& budget) {
    const int width = int(a.x.size());
    RotationForm miter(width, a.phased, budget);
    auto append = [&](Rotation rotation, int sign) {
        drop_z(rotation.axis, clean);
        rotation.angle *= sign;
        miter.append(rotation);
    };
    for (size_t i = a.rotations.size(); i-- > 0;) append(a.rotations[i], -1);
    miter.yield_small_angles();
    for (const Rotation& rotation : b.rotations) append(rotation, 1);
    miter.drop_small_angles();
    Proof proof{std::nullopt, a.lost + b.lost + miter.lost, a.rotations.empty() && b.rotations.empty()};

    std::vector<Pair> pairs = observable_pairs(a, b, observables);
    for (Pair& pair : pairs) {
        pair[1] = miter.before_clifford(pair[1]);
        budget.spend(3.0 * miter.rotations.size());
        for (const Rotation& left : miter.rotations)
            if (!left.axis.commutes(pair[1])) return proof;
    }
    proof.same =
        means_carry_over(pairs, 0, clean, width, budget) && means_carry_over(pairs, 1, clean, width, budget);
    if (*proof.same && a.phased) proof.phase = phase_between(a, b, miter, budget);
    return proof;
}

}  // namespace

Proof compare_rotations(Gates first, Gates second, const std::vector<bool>& zero,
                        const std::vector<Observable>& observables, bool phased, Budget& budget) {
    const int width = int(zero.size());
    Mask zero_wires((width + 63) / 64);
    for (int wire = 0; wire < width; ++wire) zero_wires[wire / 64] |= uint64_t(zero[wire]) << wire % 64;

    auto form_of = [&](Gates gates, const Mask& zero_from_the_start) {
        RotationForm form(width, phased, budget);
        form.assume_zero(zero_from_the_start);
        for (const Gate& gate : gates) form.append(gate);
        return form;
    };
    auto attempt = [&](const RotationForm& a, const RotationForm& b) {
        Mask clean = zero_wires;  // Zero wires that no rotation flips: Z on them is 1 throughout.
        for (const RotationForm* form : {&a, &b})
            for (const Rotation& rotation : form->rotations)
                for (size_t i = 0; i < clean.size(); ++i) clean[i] &= ~rotation.axis.words[i].x;
        Proof proof = cancel(a, b, clean, observables, budget);
        // If every zero wire is clean, the other wires can be in any state, so some input shows a mismatch.
        if (proof.same == false && clean != zero_wires) proof.same.reset();
        return proof;
    };

    const Mask none(zero_wires.size());
    Proof proof = attempt(form_of(first, none), form_of(second, none));
    // Dropping the phases on zero wires gives no canonical form, so it is tried both late and early.
    for (const Mask& early : {none, zero_wires}) {
        if (proof.same.has_value() || zero_wires == none) break;
        RotationForm a = form_of(first, early), b = form_of(second, early);
        a.assume_zero(zero_wires), b.assume_zero(zero_wires);
        if ((proof = attempt(a, b)).same.has_value()) break;
        match_phases(a, b, zero, observables, budget);
        proof = attempt(a, b);
    }
    return proof;
}
