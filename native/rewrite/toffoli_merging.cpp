#include <algorithm>
#include <optional>

#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

namespace {

// Toffolis that differ in one wire, as one of them between CX gates.
struct Group {
    static constexpr size_t MOST_WIRES = 7;  // The checker multiplies them out.

    std::vector<int> members, wires;
    Qubits toffoli;
    int leg = NOWHERE;  // On which they differ.
    std::vector<int> others{};
    std::optional<Qubits> carry{};  // A CX that follows the first, onto one of its controls.
    bool carry_leads = false;       // It is on both of those, and so can go first.

    int leg_of(int wire) const { return std::ranges::find(toffoli, wire) - toffoli.begin(); }

    // The leg of ours that this one lacks, and the wire that it has instead.
    std::optional<std::pair<int, int>> difference_from(const Qubits& next) const {
        const bool has_target = next[2] == toffoli[2];
        const int first = leg_of(next[0]), second = leg_of(next[1]);
        if (!has_target)
            return first + second == 1 ? std::optional(std::pair{2, int(next[2])}) : std::nullopt;
        if ((first < 2) == (second < 2)) return std::nullopt;
        return first < 2 ? std::pair{1 - first, int(next[1])} : std::pair{1 - second, int(next[0])};
    }

    bool takes(const Gate& gate) {
        const Qubits& q = gate.qubits;
        if (gate.kind == Kind::CX) {
            if (members.size() > 1 || leg_of(q[1]) > 1 || leg_of(q[0]) == 2) return false;
            return carry = q, carry_leads = leg_of(q[0]) < 2, true;
        }
        const auto difference = gate.kind == Kind::CCX ? difference_from(q) : std::nullopt;
        if (!difference || wires.size() >= MOST_WIRES ||
            (leg != NOWHERE && (carry || leg != difference->first)))
            return false;
        const auto [own, other] = *difference;
        if (carry && (own == 2 || (!carry_leads && (other != (*carry)[0] || toffoli[own] == (*carry)[1]))))
            return false;
        return leg = own, others.push_back(other), true;
    }

    // A CX on both controls passes a Toffoli, and leaves a CX from its own control to the target.
    void write(Circuit& out) const {
        auto pass_carry = [&] {
            out.add({Kind::CX, *carry}), out.add({Kind::CX, {(*carry)[0], toffoli[2]}});
        };
        auto spread = [&](int other) {
            out.add({Kind::CX, leg == 2 ? Qubits{toffoli[2], other} : Qubits{other, toffoli[leg]}});
        };
        if (carry && carry_leads) pass_carry();
        std::ranges::for_each(others, spread);
        out.add({Kind::CCX, toffoli});
        std::for_each(others.rbegin(), others.rend(), spread);
        if (carry && !carry_leads) pass_carry();
    }
};

// A group waits until something else needs one of its wires.
class Merger {
    std::vector<Group> groups;
    std::vector<int> group_on;

    void close(int number) {
        if (number == NOWHERE) return;
        const Group& group = groups[number];
        for (int wire : group.wires) group_on[wire] = NOWHERE;
        if (group.others.empty()) {
            for (int member : group.members) out.copy(member);
            return;
        }
        out.open_window();
        for (int member : group.members) out.include(member);
        group.write(out), has_merged = true;
    }

    void add(int index) {
        const Gate& gate = out.previous->gates[index];
        const auto wires = out.previous->qubits_of(gate);
        int number = NOWHERE;
        for (int wire : wires)
            if (number == NOWHERE && group_on[wire] != NOWHERE && groups[group_on[wire]].takes(gate))
                number = group_on[wire];
        for (int wire : wires)
            if (group_on[wire] != number) close(group_on[wire]);
        if (number == NOWHERE && gate.kind != Kind::CCX) return out.copy(index);
        if (number == NOWHERE) number = groups.size(), groups.push_back({{}, {}, gate.qubits});
        groups[number].members.push_back(index);
        for (int wire : wires)
            if (group_on[wire] != number) group_on[wire] = number, groups[number].wires.push_back(wire);
    }

public:
    Circuit out;
    bool has_merged = false;

    explicit Merger(const CircuitPtr& circuit) : group_on(circuit->qubits, NOWHERE), out(circuit) {
        for (size_t index = 0; index < circuit->gates.size(); ++index) add(index);
        for (int wire = 0; wire < circuit->qubits; ++wire) close(group_on[wire]);
    }
};

}  // namespace

CircuitPtr with_toffolis_merged(const CircuitPtr& circuit) {
    if (!circuit->has(Kind::CCX)) return circuit;
    Merger merger(with_locals_merged(circuit));
    return merger.has_merged ? merger.out.finished() : circuit;
}

}  // namespace qutuner
