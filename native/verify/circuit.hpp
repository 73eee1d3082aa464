// Circuits as they arrive from Python, the same fused into blocks, and the limit on work.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <tuple>

#include "verify/matrix.hpp"

enum Code { U, CX, CZ, SWAP, CCX };

// One row of the array that gates.py describes. U is Rz(phi) Ry(theta) Rz(lambda); controls come first.
struct Gate {
    double code, wire[3], theta, phi, lambda;

    Code kind() const { return Code(int(code)); }
    int size() const { return kind() == U ? 1 : kind() < CCX ? 2 : 3; }
    Wires wires() const { return Wires(wire, wire + size()); }
};
using Gates = std::span<const Gate>;

struct OutOfBudget {};

// Work is counted in complex multiplications, roughly. The clock is read only if there is a deadline.
class Budget {
    using Clock = std::chrono::steady_clock;
    double next_look = 0;
    std::optional<Clock::time_point> deadline;

public:
    double work;

    Budget(double work, std::optional<double> seconds) : work(work) {
        if (seconds)
            deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                          std::chrono::duration<double>(std::min(*seconds, 1e6)));
    }

    void spend(double amount) {
        if ((work -= amount) < 0) throw OutOfBudget{};
        if (deadline && (next_look -= amount) < 0) {
            next_look = 1e5;
            if (Clock::now() > *deadline) throw OutOfBudget{};
        }
    }
};

struct Block {
    Wires wires;
    Matrix matrix;
};

// Blocks act on lines: a line follows a qubit through swaps, and is named by the wire where it starts.
struct Fused {
    std::vector<Block> blocks;
    Wires line_at_end;  // For each wire.
};

// Merges each run of gates on a pair of wires into a block, and turns swaps into renaming.
Fused fuse(Gates gates, int width, Budget& budget);

// Removes the blocks that cannot entangle lines that start as |0>. Lines that stay in a known state
// end with a single one-qubit block, and take part in no other.
Fused fold_known(const Fused& circuit, std::vector<bool> known, Budget& budget);

// Removes the blocks that cannot influence the given wires at the end.
Fused light_cone(const Fused& circuit, const Wires& observed);
