// The form that every kernel works on: diagonal entanglers between one-qubit rotations.
#pragma once

#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "ir/rotation.hpp"

// RZ is only for free parameters. From MEASURE on, an operation is a fence that no gate crosses.
enum class Kind { LOCAL, RZ, CZ, ZZ, CCZ, SWAP, MEASURE, RESET, BARRIER, OPAQUE };

// CCZ is this phase, and a rotation by plus or minus pi/4 about each parity of its qubits.
constexpr double CCZ_PHASE = PI / 8;

// `value`, times the caller's expression number `symbol` if there is one.
struct Angle {
    double value = 0;
    int symbol = -1;
    bool pinned = false;  // The device's own ZZ gate takes it, perhaps within bounds, so it stays as written.

    bool is_free() const { return symbol >= 0; }
    Angle negated_if(bool negate) const { return {negate ? -value : value, symbol, pinned}; }
};

struct Gate {
    Kind kind;
    std::vector<int> qubits;
    Angle angle{};
    Rotation rotation{};
    int fence = -1;             // The caller's number for the operation.
    std::vector<int> clbits{};  // Only to keep fences in order.

    bool is_fence() const { return kind >= Kind::MEASURE; }
    bool is_entangler() const { return kind >= Kind::CZ && kind <= Kind::SWAP; }
    // In CZ gates, with all-to-all coupling.
    int cost() const {
        switch (kind) {
            case Kind::CZ:
                return 1;
            case Kind::ZZ:
                return angle.pinned ? 1 : 2;
            case Kind::SWAP:
                return 3;
            case Kind::CCZ:
                return 6;
            default:
                return 0;
        }
    }
};

inline std::vector<int> identity_permutation(int size) {
    std::vector<int> wires(size);
    std::iota(wires.begin(), wires.end(), 0);
    return wires;
}

struct Circuit {
    int qubits = 0, clbits = 0;
    std::vector<Gate> gates;
    std::vector<int> ends;  // The wire on which the qubit that enters on each wire leaves.
    Account account;

    Circuit(int qubits, int clbits) : qubits(qubits), clbits(clbits), ends(identity_permutation(qubits)) {}

    Circuit emptied() const {
        Circuit out(qubits, clbits);
        out.ends = ends, out.account = account;
        return out;
    }
    int cost() const {
        int total = 0;
        for (const Gate& gate : gates) total += gate.cost();
        return total;
    }
    // The gate's qubits, then its classical bits numbered from `qubits` on.
    std::vector<int> wires(const Gate& gate) const {
        std::vector<int> all = gate.qubits;
        for (int clbit : gate.clbits) all.push_back(qubits + clbit);
        return all;
    }

    void local(int qubit, const Rotation& r) { gates.push_back({Kind::LOCAL, {qubit}, {}, r}); }
    void turn(int qubit, int axis, Angle angle) {
        if (!angle.is_free()) return local(qubit, Rotation::about(axis, angle.value));
        local(qubit, Rotation::to_z(axis));
        gates.push_back({Kind::RZ, {qubit}, angle});
        local(qubit, Rotation::to_z(axis).inverse());
    }
    void cz(int a, int b) { gates.push_back({Kind::CZ, {a, b}}); }
    void cx(int control, int target) {
        local(target, Rotation::hadamard());
        cz(control, target);
        local(target, Rotation::hadamard().inverse());
    }
    // Appends `gate` with each qubit moved to `wire_of[qubit]`.
    void add_moved(Gate gate, const std::vector<int>& wire_of) {
        for (int& qubit : gate.qubits) qubit = wire_of[qubit];
        gates.push_back(std::move(gate));
    }
};

// The standard distributions differ between libraries, and a recipe must replay everywhere.
class Random {
    std::mt19937_64 engine;

public:
    explicit Random(uint64_t seed) : engine(seed) {}
    int below(size_t bound) { return engine() % bound; }
    double unit() { return (engine() >> 11) * 0x1p-53; }
    double between(double low, double high) { return low + (high - low) * unit(); }
    template <class T>
    const T& pick(const std::vector<T>& items) {
        return items[below(items.size())];
    }
};

inline uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 29);
}
