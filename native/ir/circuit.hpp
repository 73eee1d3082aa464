// The form that every kernel works on. A circuit keeps a record of those that it was made from, and how.
#pragma once

#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "ir/gate.hpp"

namespace qutuner {

// As `Change` in the checker's certificate.py, which says what each promises.
enum class Change : uint8_t { READ, WINDOWS, UNOBSERVED, PAIRED, ROTATIONS, APPROXIMATED };

// What the kernels know of an operation that is not a gate. The caller keeps the rest under its number.
struct Fence {
    std::vector<int> clbits;                        // Those that it must keep its place on.
    int first_leg = NOWHERE, second_leg = NOWHERE;  // Two of its qubits that should lie side by side.
    bool is_labelled = false;  // A measurement or reset that the caller must write itself.
};

struct Circuit;
class Record;
using CircuitPtr = std::shared_ptr<const Circuit>;
using RecordPtr = std::shared_ptr<const Record>;

inline std::vector<int> identity_permutation(int size) {
    std::vector<int> wires(size);
    std::iota(wires.begin(), wires.end(), 0);
    return wires;
}

struct Circuit {
    enum Form : uint8_t { ANY, SIMPLIFIED, FOLDED, ANNEALED };

    int qubits, clbits;
    std::vector<Gate> gates;
    std::vector<Wire> pool;  // For each wide operation, its number of qubits and then those.
    std::shared_ptr<const std::vector<Fence>> fences;
    std::vector<int> starts, ends;  // The wires of the source's qubits, and then of the ancillas.
    Account account;
    Form form = ANY;  // The last kernel's, so that it need not run again.

    RecordPtr record;

    // These serve while it is being built. `finished` moves them into the record.
    CircuitPtr previous;
    Change change = Change::READ;
    // Gates of one window do the same here as in `previous`. One-qubit gates may be in none.
    std::vector<int> windows, windows_before;
    int window = 0;  // The one that `add` writes to.

    Circuit(int qubits, int clbits)
        : qubits(qubits), clbits(clbits), starts(identity_permutation(qubits)), ends(starts) {}
    // An empty circuit, to be filled with a rewrite of `source`.
    explicit Circuit(const CircuitPtr& source, Change change = Change::WINDOWS);

    CircuitPtr finished(Form form = ANY);

    int cost() const;
    bool has(Kind kind) const;
    // The same gates in the same order and places, but for the last digits of their angles.
    bool is_like(const Circuit& other) const;
    std::span<const Wire> qubits_of(const Gate& gate) const {
        if (gate.qubits.size()) return {gate.qubits.begin(), gate.qubits.end()};
        const Wire* entry = &pool[size_t(gate.rotation.w)];
        return {entry + 1, size_t(*entry)};
    }
    // Visits the gate's qubits, then its classical bits numbered from `qubits` on.
    template <class Visit>
    void for_each_wire(const Gate& gate, Visit visit) const {
        for (int qubit : qubits_of(gate)) visit(qubit);
        if (gate.is_fence())
            for (int clbit : (*fences)[gate.reference].clbits) visit(qubits + clbit);
    }

    // What is added from now on stands for gate `index` of the previous circuit.
    void open_window(int index = NOWHERE) {
        ++window;
        if (index != NOWHERE) include(index);
    }
    void include(int index) { windows_before[index] = previous->gates[index].is_local() ? -1 : window; }
    void add(const Gate& gate) {
        gates.push_back(gate);
        windows.push_back(gate.is_local() && change != Change::READ ? -1 : window);
    }
    void copy(int index) { open_window(index), add(previous->gates[index]); }
    void add_fence(Kind kind, std::span<const int> on, int number);
    // Adds a gate with each qubit moved to `wire_of(qubit)`.
    template <class Map>
    void add_moved(Gate gate, Map wire_of) {
        for (Wire& qubit : gate.qubits) qubit = wire_of(qubit);
        if (gate.qubits.size()) return add(gate);
        std::vector<int> on;
        for (int qubit : qubits_of(gate)) on.push_back(wire_of(qubit));
        add_fence(gate.kind, on, gate.reference);
    }

    void local(int qubit, const Rotation& r) { add({qubit, r}); }
    void turn(int qubit, int axis, Angle angle);
    void cz(int a, int b) { add({Kind::CZ, {a, b}}); }
    void cx(int control, int target) {
        local(target, Rotation::hadamard());
        cz(control, target);
        local(target, Rotation::hadamard().inverse());
    }
};

}  // namespace qutuner
