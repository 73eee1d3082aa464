// One operation of a circuit, in 48 bytes and with no allocation.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "ir/rotation.hpp"

namespace qutuner {

// RZ is only for free parameters. CX and CCX last until the first simplification, after which every
// entangler but SWAP is diagonal. From MEASURE on, an operation is a fence that no gate crosses.
enum class Kind : uint8_t { LOCAL, RZ, CZ, ZZ, CCZ, SWAP, CX, CCX, MEASURE, RESET, BARRIER, OPAQUE };

// CCZ is this phase, and a rotation by plus or minus pi/4 about each parity of its qubits.
constexpr double CCZ_PHASE = PI / 8;
constexpr int NOWHERE = -1;

// `value`, times the caller's expression number `symbol` if there is one.
struct Angle {
    double value = 0;
    int symbol = -1;
    bool pinned = false;  // The device's own ZZ gate takes it, perhaps within bounds, so it stays as written.

    bool is_free() const { return symbol >= 0; }
    Angle negated_if(bool negate) const { return {negate ? -value : value, symbol, pinned}; }
    Angle times(double factor) const { return {value * factor, symbol}; }
};

using Wire = int16_t;

class Qubits {
    Wire wires[3]{};
    int16_t count = 0;

public:
    static constexpr int MOST = 3;

    Qubits() = default;
    Qubits(std::initializer_list<int> given) {
        for (int wire : given) push_back(wire);
    }
    void push_back(int wire) { wires[count++] = wire; }
    int size() const { return count; }
    Wire operator[](int leg) const { return wires[leg]; }
    Wire* begin() { return wires; }
    Wire* end() { return wires + count; }
    const Wire* begin() const { return wires; }
    const Wire* end() const { return wires + count; }
};

struct Gate {
    Qubits qubits;  // Empty for a wider operation, whose qubits lie in the circuit's pool.
    Kind kind = Kind::LOCAL;
    bool pinned = false;
    int reference = -1;   // The number of an angle's symbol, or of a fence.
    Rotation rotation{};  // Its first number is also an angle's value, or a place in the pool.

    Gate(Kind kind, Qubits qubits) : qubits(qubits), kind(kind) {}
    Gate(Kind kind, Qubits qubits, Angle angle)
        : qubits(qubits), kind(kind), pinned(angle.pinned), reference(angle.symbol), rotation{angle.value} {}
    Gate(int qubit, const Rotation& rotation) : qubits{qubit}, rotation(rotation) {}

    Angle angle() const { return {rotation.w, reference, pinned}; }
    bool is_free() const { return reference >= 0 && !is_fence(); }
    bool is_fence() const { return kind >= Kind::MEASURE; }
    bool is_local() const { return kind <= Kind::RZ; }
    bool is_entangler() const { return !is_local() && !is_fence(); }
    // In CZ gates, with all-to-all coupling.
    int cost() const {
        constexpr uint8_t COSTS[] = {0, 0, 1, 2, 6, 3, 1, 6, 0, 0, 0, 0};
        return COSTS[int(kind)] - pinned;
    }
};
static_assert(sizeof(Gate) == 48);

}  // namespace qutuner
