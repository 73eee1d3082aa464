// A circuit as the checker holds it, whether it came from Qiskit or from a certificate.
#pragma once

#include <functional>
#include <string_view>

#include "verify/circuit.hpp"
#include "verify/spin.hpp"

// As `Code` in certificate.py, up to OTHER. A listing holds measurements and resets as OTHER too.
enum class Kind : uint8_t { LOCAL, RZ, CZ, ZZ, CCZ, SWAP, CX, CCX, MEASURE, RESET, OTHER, EULER };

struct Operation {
    Kind kind;
    std::array<int, 3> wires;  // OTHER has the number of its fence here.
    int origin;                // The instruction that it came from.
    std::array<double, 4> values{};

    int size() const;  // 0 for a fence.
    Spin spin() const;
    Euler euler() const;
};

// An operation that is no gate. A `role` from 0 up is the caller's number for a piece of control flow.
struct Fence {
    enum { MEASURE = -1, RESET = -2, BARRIER = -3 };
    int role;
    Wires wires, bits;
};

// The arrays of a `Snapshot`, with the values of its symbols.
struct SnapshotArrays {
    std::span<const uint8_t> codes;
    std::span<const int> wires, references;
    std::span<const double> values, symbols;
};

// Whatever is added is checked first, and refused with `std::invalid_argument`.
class Listing {
public:
    const int width, bits;
    const Wires starts, ends;
    std::vector<Operation> operations;
    std::vector<Fence> fences;
    double phase = 0;  // By which the circuit leads these gates.
    int origin = 0;    // Given to what is added next.

    Listing(int width, int bits, Wires starts, Wires ends);

    void add(Kind kind, std::array<int, 3> wires, std::array<double, 4> values = {});
    void add_fence(Fence fence);
    // One of Qiskit's standard gates. False if it has no rule here.
    bool add_standard(std::string_view name, std::span<const int> wires, std::span<const double> angles);
    // `add_other` is called with the reference of each OTHER.
    void add_snapshot(const SnapshotArrays& snapshot, const std::function<void(int)>& add_other);

    const Fence& fence_of(const Operation& operation) const { return fences[operation.wires[0]]; }
    std::span<const int> wires_of(const Operation& operation) const;
    // The wires that hold no qubit of the source at the start, in the order of their first use.
    Wires spares_used() const;
    // The gates in a range of the operations. Adds to `lead` the phase by which they lead the rows.
    std::vector<Gate> rows(size_t begin, size_t end, double& lead) const;
};
