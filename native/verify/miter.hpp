// One circuit undone and then another done, as a graph of blocks that cancel each other.
//
// Each undone block is carried forward through the blocks that it commutes with, until it meets one on the
// same wires. Wires that then factor out of the product leave the graph, which is how swaps disappear.
// Blocks that get stuck are merged into ever larger clusters. Every move keeps the product of the graph.
#pragma once

#include "verify/circuit.hpp"

class Miter {
public:
    double lost = 0;  // The sum of the distances of all approximate factorisations.

    // Both circuits have the same lines. The result's wires enter as `undone` numbers its last wires,
    // and leave as `done` numbers them. One factorisation may lose an infidelity of `near`.
    Miter(const Fused& undone, const Fused& done, double near, Budget& budget);

    // Merges stuck blocks with their neighbours into clusters of up to `size` wires.
    void grow(int size, Budget& budget);

    size_t blocks_left() const;
    Fused remainder() const;

private:
    struct Port {
        int node = -1, port = 0;
    };
    enum Origin { UNDONE = 1, DONE = 2, MIXED = 3, END = 4 };
    struct Node {
        Matrix matrix;
        std::vector<Port> in, out;
        double time;  // Increases along every edge.
        int origin;
        bool alive = true;

        int size() const { return matrix.wires; }
    };

    int width;
    double near;
    std::vector<Node> nodes;  // First the entry of each line, then its exit.
    Wires entry_line, exit_line, awake;

    void link(Port from, Port to);
    int insert(const Matrix& matrix, std::vector<Port> before, double time, int origin);
    Wires in_order() const;
    void renumber();
    int shared(int first, int second) const;
    bool make_adjacent(int first, int second, Budget& budget);
    void hand_on(const Matrix& single, Port from, Port to);
    void wake_before(int index);
    bool factor(int index, Budget& budget);
    void merge(int first, int second, Budget& budget);
    bool pass(int first, int second, Budget& budget);
    void settle(int index, Budget& budget);
    void settle_all(Budget& budget);
};

Fused inverse(const Fused& circuit);

// Follows Z, and X too if `with_x`, from a wire's start for as long as it stays on a single line.
struct Arrival {
    int wire = -1;          // Where it ends, or -1 if it spread over several lines.
    double infidelity = 0;  // How far it ends from where it began, or how much of it spread.
    bool final = true;      // Nothing later could have brought it back.
};
Arrival follow(const Fused& circuit, int wire, bool with_x, Budget& budget);
