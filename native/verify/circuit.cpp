#include "verify/circuit.hpp"

namespace {

// Blocks closer than this to a product are taken as one. It is rounding noise, so it is not accounted for.
constexpr double NOISE = 1e-20;

Matrix permutation(int wires, size_t a, size_t b) {
    Matrix result = identity(wires);
    std::swap(result(a, a), result(a, b));
    std::swap(result(b, b), result(b, a));
    return result;
}

Matrix matrix_of(const Gate& gate) {
    switch (gate.kind()) {
        case CX:
            return permutation(2, 0b01, 0b11);
        case SWAP:
            return permutation(2, 0b01, 0b10);
        case CCX:
            return permutation(3, 0b011, 0b111);
        case CZ: {
            Matrix result = identity(2);
            result(3, 3).re = -1;
            return result;
        }
        default: {
            double c = std::cos(gate.theta / 2), s = std::sin(gate.theta / 2);
            Complex after = polar(1, gate.phi), before = polar(1, gate.lambda);
            return {1, {{c, 0}, before * -s, after * s, after * before * c}};
        }
    }
}

class Fuser {
    std::vector<Block> blocks;
    std::vector<Matrix> waiting;  // One-qubit gates on each line since its last block.
    Wires last;

    void flush_into(Block& block) {
        for (int j = 0; j < block.matrix.wires; ++j) {
            apply_before(block.matrix, waiting[block.wires[j]], {j});
            waiting[block.wires[j]] = identity(1);
        }
    }

public:
    explicit Fuser(int width) : waiting(width, identity(1)), last(width, -1) {}

    void add(Block block) {
        if (block.wires.size() == 1) return apply_after(waiting[block.wires[0]], block.matrix, {0});
        flush_into(block);
        int previous = last[block.wires[0]];
        if (previous >= 0 && blocks[previous].wires.size() == block.wires.size() &&
            std::ranges::all_of(block.wires, [&](int line) { return last[line] == previous; })) {
            Block& host = blocks[previous];
            for (int& line : block.wires)
                line = int(std::ranges::find(host.wires, line) - host.wires.begin());
            return apply_after(host.matrix, block.matrix, block.wires);
        }
        for (int line : block.wires) last[line] = int(blocks.size());
        blocks.push_back(std::move(block));
    }

    std::vector<Block> finish() {
        for (int line = 0; line < int(last.size()); ++line) {
            if (last[line] < 0) {
                blocks.push_back({{line}, waiting[line]});
                continue;
            }
            Block& host = blocks[last[line]];
            apply_after(host.matrix, waiting[line],
                        {int(std::ranges::find(host.wires, line) - host.wires.begin())});
        }
        return std::move(blocks);
    }
};

// Fuses again without the blocks that are only one-qubit gates, with or without a swap.
Fused drop_swaps(const Fused& circuit, Budget& budget) {
    Fuser fuser(int(circuit.line_at_end.size()));
    Wires line = count_up(circuit.line_at_end.size());
    Peeled parts;
    for (Block block : circuit.blocks) {
        budget.spend(600);
        const Wires old = block.wires;
        for (int& wire : block.wires) wire = line[wire];
        bool crossed = old.size() == 2 && peel(block.matrix, 0, 1, NOISE, parts);
        if (crossed || (old.size() == 2 && peel(block.matrix, 0, 0, NOISE, parts))) {
            fuser.add({{block.wires[0]}, parts.single});
            fuser.add({{block.wires[1]}, parts.rest});
            if (crossed) std::swap(line[old[0]], line[old[1]]);
        } else {
            fuser.add(std::move(block));
        }
    }
    Fused result{fuser.finish(), circuit.line_at_end};
    for (int& end : result.line_at_end) end = line[end];
    return result;
}

// If bit `position` of `values` is in a pure state, removes it and gives a gate that prepares it from |0>.
std::optional<Matrix> split_pure(Amplitudes& values, int position) {
    const size_t half = values.size() / 2;
    auto pair = [&](size_t i) {
        return std::array{values[insert_bit(i, position, 0)], values[insert_bit(i, position, 1)]};
    };
    Complex zero, one;
    for (size_t i = 0; i < half; ++i)
        if (auto z = pair(i); norm(z[0]) + norm(z[1]) > norm(zero) + norm(one)) zero = z[0], one = z[1];
    double scale = 1 / std::sqrt(norm(zero) + norm(one));
    zero = zero * scale, one = one * scale;
    Amplitudes rest(half);
    for (size_t i = 0; i < half; ++i) {
        auto z = pair(i);
        if (norm(zero * z[1] - one * z[0]) > NOISE) return std::nullopt;
        rest[i] = conj(zero) * z[0] + conj(one) * z[1];
    }
    values = std::move(rest);
    return Matrix{1, {zero, conj(one) * -1, one, conj(zero)}};
}

}  // namespace

Fused fuse(Gates gates, int width, Budget& budget) {
    Fuser fuser(width);
    Wires line = count_up(width);
    for (const Gate& gate : gates) {
        budget.spend(150);
        Wires wires = gate.wires();
        if (gate.kind() == SWAP) {
            std::swap(line[wires[0]], line[wires[1]]);
            continue;
        }
        for (int& wire : wires) wire = line[wire];
        fuser.add({std::move(wires), matrix_of(gate)});
    }
    return drop_swaps(drop_swaps({fuser.finish(), line}, budget), budget);
}

Fused fold_known(const Fused& circuit, std::vector<bool> known, Budget& budget) {
    const int width = int(known.size());
    Fuser fuser(width);
    Wires line = count_up(width);
    std::vector<Matrix> prepare(width, identity(1));
    for (Block block : circuit.blocks) {
        budget.spend(600);
        const Wires old = block.wires;
        const int size = int(old.size());
        Wires unknown, spare;
        for (int j = 0; j < size; ++j) {
            int here = block.wires[j] = line[old[j]];
            if (known[here]) apply_before(block.matrix, prepare[here], {j});
            (known[here] ? spare : unknown).push_back(here);
        }
        if (size == 1 && unknown.empty()) {
            prepare[spare[0]] = block.matrix;
            continue;
        }

        Amplitudes isometry;  // The columns in which every known line is 0.
        size_t known_bits = 0;
        for (int j = 0; j < size; ++j) known_bits |= size_t(known[block.wires[j]]) << j;
        for (size_t i = 0; known_bits && i < block.matrix.entries.size(); ++i)
            if (!(i & known_bits)) isometry.push_back(block.matrix.entries[i]);
        std::vector<std::optional<Matrix>> pure(size);
        size_t found = 0;
        for (int j = size - 1; known_bits && j >= 0; --j)
            found += bool(pure[j] = split_pure(isometry, int(unknown.size()) + j));

        if (!known_bits || found < spare.size()) {
            for (int here : spare) known[here] = false;
            fuser.add(std::move(block));
            continue;
        }
        auto next_spare = spare.begin(), next_unknown = unknown.begin();
        for (int j = 0; j < size; ++j) {
            line[old[j]] = pure[j] ? *next_spare++ : *next_unknown++;
            if (pure[j]) prepare[line[old[j]]] = *pure[j];
        }
        if (!unknown.empty())
            fuser.add({unknown, {int(unknown.size()), isometry}});
        else
            prepare[spare[0]] = tensor(prepare[spare[0]], {0, isometry});  // Only a phase is left.
    }
    for (int here = 0; here < width; ++here)
        if (known[here]) fuser.add({{here}, prepare[here]});
    Fused result{fuser.finish(), circuit.line_at_end};
    for (int& end : result.line_at_end) end = line[end];
    return drop_swaps(result, budget);
}

Fused light_cone(const Fused& circuit, const Wires& observed) {
    std::vector<bool> matters(circuit.line_at_end.size());
    for (int wire : observed) matters[circuit.line_at_end[wire]] = true;
    Fused result{{}, circuit.line_at_end};
    for (auto block = circuit.blocks.rbegin(); block != circuit.blocks.rend(); ++block) {
        if (std::ranges::none_of(block->wires, [&](int line) { return bool(matters[line]); })) continue;
        for (int line : block->wires) matters[line] = true;
        result.blocks.push_back(*block);
    }
    std::ranges::reverse(result.blocks);
    return result;
}
