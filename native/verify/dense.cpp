#include "verify/dense.hpp"

namespace {

std::vector<bool> lines_at(const Fused& circuit, const Wires& wires) {
    std::vector<bool> chosen(circuit.line_at_end.size());
    for (int wire : wires) chosen[circuit.line_at_end[wire]] = true;
    return chosen;
}

}  // namespace

DenseCost dense_cost(const Fused& circuit, const Wires& wanted) {
    const std::vector<bool> needed = lines_at(circuit, wanted);
    std::vector<bool> live(needed.size());
    DenseCost cost;
    for (const Block& block : circuit.blocks) {
        if (block.wires.size() == 1 && !needed[block.wires[0]]) continue;
        for (int line : block.wires) cost.bits += !live[line], live[line] = true;
        cost.work += std::ldexp(double(block.matrix.side()), std::min(cost.bits, 200));
    }
    return cost;
}

DenseState simulate_dense(const Fused& circuit, const Wires& wanted, Budget& budget) {
    const std::vector<bool> needed = lines_at(circuit, wanted);
    Wires bit(needed.size(), -1);
    Amplitudes at_zero(needed.size(), {1, 0});
    DenseState state;
    int bits = 0;
    for (const Block& block : circuit.blocks) {
        if (block.wires.size() == 1 && !needed[block.wires[0]]) {
            at_zero[block.wires[0]] = block.matrix(0, 0);
            continue;
        }
        Wires positions;
        for (int line : block.wires) {
            if (bit[line] < 0) bit[line] = bits++;
            positions.push_back(bit[line]);
        }
        budget.spend(std::ldexp(double(block.matrix.side()), bits));
        state.amplitudes.resize(size_t{1} << bits);
        apply(state.amplitudes, block.matrix, positions);
    }
    for (int line : circuit.line_at_end) {
        state.bit_of_wire.push_back(bit[line]);
        state.at_zero.push_back(at_zero[line]);
    }
    return state;
}

void evolve(Amplitudes& state, const Fused& circuit, Budget& budget) {
    for (const Block& block : circuit.blocks) {
        budget.spend(double(state.size() * block.matrix.side()));
        apply(state, block.matrix, block.wires);
    }
    const Matrix swap{2, {{1}, {}, {}, {}, {}, {}, {1}, {}, {}, {1}, {}, {}, {}, {}, {}, {1}}};
    Wires line = circuit.line_at_end;
    for (int wire = 0; wire < int(line.size()); ++wire) {
        if (line[wire] == wire) continue;
        budget.spend(4.0 * state.size());
        apply(state, swap, {wire, line[wire]});
        *std::find(line.begin() + wire, line.end(), wire) = line[wire];
    }
}
