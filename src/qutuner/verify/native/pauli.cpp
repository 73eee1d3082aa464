#include "pauli.hpp"

#include "rotations.hpp"

namespace {

using Mask = std::vector<uint64_t>;
using Pair = std::array<Pauli, 2>;

bool flips(const Pauli& pauli, const Mask& wires) {
    for (size_t i = 0; i < wires.size(); ++i)
        if (pauli.words[i].x & wires[i]) return true;
    return false;
}

void drop_z(Pauli& pauli, const Mask& wires) {
    for (size_t i = 0; i < wires.size(); ++i) pauli.words[i].z &= ~wires[i];
}

// Removes rotations that meet the zero wires while they are still an eigenstate, and so only add a phase.
void prune_start(std::vector<Rotation>& rotations, const Mask& zero, Budget& budget) {
    std::vector<Rotation> kept;
    for (Rotation& rotation : rotations) {
        bool idle = true;
        for (size_t i = 0; i < zero.size(); ++i)
            idle &= !rotation.axis.words[i].x && !(rotation.axis.words[i].z & ~zero[i]);
        if (idle) budget.spend(3.0 * kept.size());
        auto passes = [&](const Rotation& earlier) { return earlier.axis.commutes(rotation.axis); };
        if (!idle || !std::ranges::all_of(kept, passes)) kept.push_back(std::move(rotation));
    }
    rotations = std::move(kept);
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
        return !flips(pair[1 - side], clean) && pair[0].words == pair[1].words && pair[0].phase == pair[1].phase;
    });
}

}  // namespace

Proof compare_rotations(Gates first, Gates second, const std::vector<bool>& zero,
                        const std::vector<Observable>& observables, Budget& budget) {
    const int width = int(zero.size());
    Mask zero_wires((width + 63) / 64);
    for (int wire = 0; wire < width; ++wire) zero_wires[wire / 64] |= uint64_t(zero[wire]) << wire % 64;

    RotationForm a(width, budget), b(width, budget), miter(width, budget);
    for (const Gate& gate : first) a.append(gate);
    for (const Gate& gate : second) b.append(gate);
    Mask clean = zero_wires;  // Zero wires that no rotation flips: Z on them is 1 throughout.
    for (RotationForm* form : {&a, &b}) {
        prune_start(form->rotations, zero_wires, budget);
        for (const Rotation& rotation : form->rotations)
            for (size_t i = 0; i < clean.size(); ++i) clean[i] &= ~rotation.axis.words[i].x;
    }

    // The miter undoes the first circuit's rotations and then does the second's, so it takes the state
    // before the first's Clifford to the state before the second's.
    std::ranges::reverse(a.rotations);
    for (RotationForm* form : {&a, &b})
        for (Rotation rotation : form->rotations) {
            drop_z(rotation.axis, clean);
            if (form == &a) rotation.angle = -rotation.angle;
            miter.append(rotation);
        }
    const double amplitude = a.lost_amplitude() + b.lost_amplitude() + miter.lost_amplitude();
    Proof proof{std::nullopt, amplitude * amplitude, a.rotations.empty() && b.rotations.empty()};

    std::vector<Pair> pairs;
    for (const auto& [is_x, wire_a, wire_b] : observables) {
        pairs.push_back({wire_a < 0 ? Pauli(width) : (is_x ? a.x : a.z)[wire_a],
                         wire_b < 0 ? Pauli(width) : miter.before_clifford((is_x ? b.x : b.z)[wire_b])});
        budget.spend(3.0 * miter.rotations.size());
        for (const Rotation& left : miter.rotations)
            if (!left.axis.commutes(pairs.back()[1])) return proof;
    }
    if (means_carry_over(pairs, 0, clean, width, budget) && means_carry_over(pairs, 1, clean, width, budget))
        proof.same = true;
    else if (clean == zero_wires)  // The other wires can then be in any state, so some input shows it.
        proof.same = false;
    return proof;
}
