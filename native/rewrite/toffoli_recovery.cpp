#include "rewrite/toffoli_recovery.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace qutuner {

namespace {

constexpr int MOST_WIRES = 5;

class Finder {
    // A wire of the growing window. It is closed once its next entangler cannot be taken.
    struct Slot {
        int wire, next = NOWHERE;
        unsigned parity;
        Rotation waiting{};  // The one-qubit gates from `first_waiting` up to `next`.
        int first_waiting = NOWHERE;
        bool is_open = true;
    };

    const std::vector<Gate>& gates;
    const int widest;
    std::vector<std::array<int, 2>> following;  // On each leg of a CX, or on a one-qubit gate's.
    std::vector<bool> is_taken;

    std::vector<Slot> slots;
    std::array<double, 1 << MOST_WIRES> angles;  // Of the Z rotation about each parity.
    WrittenOut window;

    int slot_of(int wire) const { return std::ranges::find(slots, wire, &Slot::wire) - slots.begin(); }

    void move_past(Slot& slot, int index, int leg) {
        slot.waiting = {}, slot.first_waiting = slot.next = following[index][leg];
        for (; slot.next != NOWHERE && gates[slot.next].kind == Kind::LOCAL;
             slot.next = following[slot.next][0])
            slot.waiting = gates[slot.next].rotation * slot.waiting;
        slot.is_open = slot.next != NOWHERE && gates[slot.next].kind == Kind::CX && !is_taken[slot.next] &&
                       slot.waiting.is_diagonal();
    }

    void take(int index) {
        Slot* legs[2];
        for (int leg : {1, 0}) {
            const int wire = gates[index].qubits[leg];
            if (slot_of(wire) == std::ssize(slots))
                slots.push_back({wire, index, 1u << slots.size(), {}, index}), window.place = index;
            Slot& slot = *(legs[leg] = &slots[slot_of(wire)]);
            for (int local = slot.first_waiting; local != index; local = following[local][0])
                window.gates.push_back(local);
            if (slot.first_waiting != index) {
                angles[slot.parity] += 2 * std::atan2(slot.waiting.v[Z], slot.waiting.w);
                window.account.rounded += slot.waiting.off_diagonal();
            }
            move_past(slot, index, leg);
        }
        legs[1]->parity ^= legs[0]->parity;
        window.gates.push_back(index);
    }

    // A wire that joined after another had closed might depend on the window by a path outside it.
    bool can_take(int index) const {
        return std::ranges::all_of(gates[index].qubits, [&](int wire) {
            const int slot = slot_of(wire);
            if (slot < std::ssize(slots)) return slots[slot].is_open && slots[slot].next == index;
            return slot < widest && std::ranges::all_of(slots, &Slot::is_open);
        });
    }

    std::optional<WrittenOut> completed() const {
        const unsigned width = slots.size(), states = 1u << width;
        for (unsigned slot = 0; slot < width; ++slot)
            if (slots[slot].parity != 1u << slot) return {};
        if (width < 3 || angles[states - 1] == 0) return {};
        // The phase of each state, and from those the phase that each product of wires adds.
        std::array<double, 1 << MOST_WIRES> terms{};
        for (unsigned state = 0; state < states; ++state)
            for (unsigned parity = 1; parity < states; ++parity)
                terms[state] += angles[parity] * (std::popcount(state & parity) % 2 - 0.5);
        for (unsigned bit = 1; bit < states; bit <<= 1)
            for (unsigned state = 0; state < states; ++state)
                if (state & bit) terms[state] -= terms[state ^ bit];
        terms[states - 1] -= PI;
        double excess = 0;
        for (unsigned product = 3; product < states; ++product)
            if (!std::has_single_bit(product)) excess += std::abs(wrapped(terms[product]));
        if (!negligible(excess)) return {};
        WrittenOut found = window;
        found.account.include({terms[0], excess});
        for (unsigned slot = 0; slot < width; ++slot)
            found.wires.push_back(slots[slot].wire), found.phases.push_back(wrapped(terms[1u << slot]));
        std::ranges::sort(found.gates);
        return found;
    }

public:
    Finder(const Circuit& circuit, int widest)
        : gates(circuit.gates), widest(widest), following(gates.size()), is_taken(gates.size()) {
        std::vector<int> next(circuit.qubits, NOWHERE);
        for (int index = int(gates.size()); index-- > 0;)
            for (int leg = 0; int wire : circuit.qubits_of(gates[index])) {
                if (leg < 2) following[index][leg++] = next[wire];
                next[wire] = index;
            }
        slots.reserve(MOST_WIRES);
    }

    std::optional<WrittenOut> starting_at(int index) {
        if (gates[index].kind != Kind::CX || is_taken[index]) return {};
        slots.clear(), angles = {}, window.gates.clear(), window.account = {};
        take(index);
        for (int turn = 0; turn < 2 << widest; ++turn) {
            Slot* first = nullptr;
            for (Slot& slot : slots)
                if (slot.is_open && (!first || slot.next < first->next)) first = &slot;
            if (!first) break;
            if (!(first->is_open = can_take(first->next))) continue;
            take(first->next);
            if (auto found = completed()) {
                for (int gate : found->gates) is_taken[gate] = true;
                return found;
            }
        }
        return {};
    }
};

// One-qubit gates are merged on the way, so that the Hadamards around a target vanish.
class Writer {
    std::vector<Rotation> pending;

    bool ends_with_hadamard(int wire) const {
        return negligible(pending[wire].on_diagonal() - pending[wire].off_diagonal());
    }

public:
    Circuit out;

    explicit Writer(const CircuitPtr& source) : pending(source->qubits), out(source) {}

    void flush(int wire) {
        if (pending[wire].is_identity())
            out.account.substitute(pending[wire], {});
        else
            out.local(wire, pending[wire]);
        pending[wire] = {};
    }

    void copy(int index) {
        const Gate& gate = out.previous->gates[index];
        if (gate.kind == Kind::LOCAL) {
            pending[gate.qubits[0]] = gate.rotation * pending[gate.qubits[0]];
            return;
        }
        for (int wire : out.previous->qubits_of(gate)) flush(wire);
        out.copy(index);
    }

    void add(const WrittenOut& found) {
        std::vector<int> wires = found.wires;
        const auto target = std::ranges::find_if(wires, [&](int wire) { return ends_with_hadamard(wire); });
        const bool has_target = target != wires.end();
        Rotation turn;
        if (has_target) {
            std::iter_swap(target, wires.begin());
            turn = Rotation::about(Z, Euler(pending[wires[0]]).last - QUARTER) * Rotation::hadamard();
            pending[wires[0]] = turn.inverse() * pending[wires[0]];
        }
        for (int wire : wires) flush(wire);
        out.open_window();
        for (int gate : found.gates) out.include(gate);
        out.add({has_target ? Kind::CCX : Kind::CCZ, {wires[2], wires[1], wires[0]}});
        out.account.include(found.account);
        pending[wires[0]] = turn;
        for (int leg = 0; int wire : found.wires) {
            pending[wire] = Rotation::about(Z, found.phases[leg]) * pending[wire];
            out.account.phase = wrapped(out.account.phase + found.phases[leg++] / 2);
        }
    }
};

}  // namespace

std::vector<WrittenOut> written_out_controls(const Circuit& circuit, int widest) {
    Finder finder(circuit, std::min(widest, MOST_WIRES));
    std::vector<WrittenOut> all;
    for (int index = 0; index < std::ssize(circuit.gates); ++index)
        if (auto found = finder.starting_at(index)) all.push_back(std::move(*found));
    return all;
}

CircuitPtr with_toffolis_recovered(const CircuitPtr& circuit) {
    const std::vector<WrittenOut> all = written_out_controls(*circuit, 3);
    if (all.empty()) return circuit;
    std::vector<const WrittenOut*> owners(circuit->gates.size());
    for (const WrittenOut& found : all)
        for (int gate : found.gates) owners[gate] = &found;
    Writer writer(circuit);
    for (int index = 0; index < std::ssize(owners); ++index) {
        if (!owners[index])
            writer.copy(index);
        else if (owners[index]->place == index)
            writer.add(*owners[index]);
    }
    for (int wire = 0; wire < circuit->qubits; ++wire) writer.flush(wire);
    return writer.out.finished();
}

}  // namespace qutuner
