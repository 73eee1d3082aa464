#include "verify/miter.hpp"

namespace {

constexpr double FOREVER = 1e15;
constexpr int MAX_PASSING = 6;

double entries_of(int wires) { return std::ldexp(1, 2 * wires); }

}  // namespace

Miter::Miter(const Fused& undone, const Fused& done, double near, Budget& budget)
    : width(int(done.line_at_end.size())),
      near(near),
      entry_line(undone.line_at_end),
      exit_line(done.line_at_end) {
    for (int line = 0; line < width; ++line) nodes.push_back({identity(1), {}, {{}}, -FOREVER, END});
    for (int line = 0; line < width; ++line) nodes.push_back({identity(1), {{}}, {}, FOREVER, END});
    for (int line = 0; line < width; ++line) link({line}, {width + line});

    for (const Block& block : done.blocks) {
        budget.spend(300);
        std::vector<Port> before;
        double level = 0;
        for (int line : block.wires) {
            before.push_back(nodes[width + line].in[0]);
            level = std::max(level, nodes[before.back().node].time);
        }
        const int index = insert(block.matrix, before, level + 1, DONE);
        if (block.wires.size() == 1) factor(index, budget);
    }
    renumber();
    double time = 0;
    for (const Block& block : undone.blocks) {
        std::vector<Port> before;
        for (int line : block.wires) before.push_back({line});
        for (int line : block.wires) time = std::min(time, nodes[nodes[line].out[0].node].time);
        awake.push_back(insert(adjoint(block.matrix), before, --time, UNDONE));
        settle_all(budget);
    }
}

void Miter::link(Port from, Port to) {
    nodes[from.node].out[from.port] = to, nodes[to.node].in[to.port] = from;
}

int Miter::insert(const Matrix& matrix, std::vector<Port> before, double time, int origin) {
    const int index = int(nodes.size());
    nodes.push_back({matrix, before, before, time, origin});
    for (int j = 0; j < matrix.wires; ++j) {
        link({index, j}, nodes[before[j].node].out[before[j].port]);
        link(before[j], {index, j});
    }
    return index;
}

Wires Miter::in_order() const {
    Wires order;
    for (int index = 2 * width; index < int(nodes.size()); ++index)
        if (nodes[index].alive) order.push_back(index);
    std::ranges::stable_sort(order, {}, [&](int index) { return nodes[index].time; });
    return order;
}

void Miter::renumber() {
    double time = 0;
    for (int index : in_order()) nodes[index].time = ++time;
}

size_t Miter::blocks_left() const { return in_order().size(); }

int Miter::shared(int first, int second) const {
    return int(std::ranges::count(nodes[first].out, second, &Port::node));
}

// Moves `first` to just before `second` in time, with whatever must follow it. Fails if a path runs between.
bool Miter::make_adjacent(int first, int second, Budget& budget) {
    const double limit = nodes[second].time;
    double next = limit + 1;
    Wires carried{first};
    for (size_t i = 0; i < carried.size(); ++i) {
        budget.spend(20.0 + carried.size());
        for (Port port : nodes[carried[i]].out) {
            if (port.node == second) {
                if (i) return false;
            } else if (nodes[port.node].time > limit) {
                next = std::min(next, nodes[port.node].time);
            } else if (std::ranges::find(carried, port.node) == carried.end()) {
                carried.push_back(port.node);
            }
        }
    }
    for (Port port : nodes[second].out) next = std::min(next, nodes[port.node].time);
    const double step = (next - limit) / (carried.size() + 1);
    if (step < 1e-7) {
        budget.spend(30.0 * nodes.size());
        return renumber(), make_adjacent(first, second, budget);
    }
    // `first` lands just after `second`: the caller merges the two or exchanges them.
    std::ranges::sort(carried, {}, [&](int index) { return nodes[index].time; });
    for (size_t i = 0; i < carried.size(); ++i) nodes[carried[i]].time = limit + step * (i + 1);
    return true;
}

// Joins `from` to `to` through a one-qubit gate, which the later node takes in.
void Miter::hand_on(const Matrix& single, Port from, Port to) {
    apply_before(nodes[to.node].matrix, single, {to.port});
    link(from, to);
}

void Miter::wake_before(int index) {
    for (Port port : nodes[index].in)
        if (nodes[port.node].origin & UNDONE) awake.push_back(port.node);
}

// Takes out every wire that factors. Gives whether nothing is left of the node.
bool Miter::factor(int index, Budget& budget) {
    Node& node = nodes[index];
    Peeled parts;
    for (int input = 0; node.size() > 1 && input < node.size(); ++input) {
        budget.spend(node.size() * (30 + 4.0 * node.matrix.side()));
        for (int output = 0; output < node.size(); ++output) {
            if (!peel(node.matrix, input, output, near, parts)) continue;
            budget.spend(300 + entries_of(node.size()) * (4 + node.matrix.side() / 4.0));
            lost += std::sqrt(parts.infidelity);
            wake_before(index);
            hand_on(parts.single, node.in[input], node.out[output]);
            node.matrix = std::move(parts.rest);
            node.in.erase(node.in.begin() + input), node.out.erase(node.out.begin() + output);
            for (int j = 0; j < node.size(); ++j) link(node.in[j], {index, j}), link({index, j}, node.out[j]);
            --input;
            break;
        }
    }
    if (node.size() > 1) return false;
    wake_before(index);
    hand_on(node.matrix, node.in[0], node.out[0]);
    node.alive = false;
    return true;
}

// Replaces `first` by the product of the two, which must be adjacent.
void Miter::merge(int first, int second, Budget& budget) {
    Node &a = nodes[first], &b = nodes[second];
    const int own = a.size();
    Wires wires;
    for (int j = 0; j < b.size(); ++j) {
        wires.push_back(b.in[j].node == first ? b.in[j].port : int(a.in.size()));
        if (b.in[j].node != first) a.in.push_back(b.in[j]), a.out.emplace_back();
    }
    const int size = int(a.in.size());
    budget.spend(300 + entries_of(size) * (1 + std::min(a.matrix.side(), b.matrix.side())));
    if (own >= b.size()) {
        if (size > own) a.matrix = tensor(identity(size - own), a.matrix);
        apply_after(a.matrix, b.matrix, wires);
        for (int j = 0; j < b.size(); ++j) a.out[wires[j]] = b.out[j];
    } else {
        // Multiplying the smaller into the larger is cheaper, so the ports take the second's order.
        std::vector<Port> in, out = b.out;
        for (int wire : wires) in.push_back(a.in[wire]);
        Wires places;
        for (int j = 0; j < own; ++j) {
            places.push_back(a.out[j].node == second ? a.out[j].port : int(in.size()));
            if (a.out[j].node != second) in.push_back(a.in[j]), out.push_back(a.out[j]);
        }
        Matrix both = tensor(identity(size - b.size()), b.matrix);
        apply_before(both, a.matrix, places);
        a.matrix = std::move(both), a.in = in, a.out = out;
    }
    for (int j = 0; j < size; ++j) link(a.in[j], {first, j}), link({first, j}, a.out[j]);
    a.origin |= b.origin;
    b.alive = false, b.matrix = {};
    wake_before(first);
}

// Carries `first` past `second`, if that leaves it on no more wires than before.
bool Miter::pass(int first, int second, Budget& budget) {
    Node &a = nodes[first], &b = nodes[second];
    const int size = a.size() + b.size() - shared(first, second);
    if (size > MAX_PASSING) return false;
    budget.spend(400 + entries_of(size) * (2 + 2.0 * b.matrix.side()));

    // Each wire of the union comes from a port of `second`, or else bypasses it.
    std::vector<Port> in = a.in, out = a.out, entering = b.in;
    Wires wires;
    for (int j = 0; j < b.size(); ++j) {
        const bool common = b.in[j].node == first;
        wires.push_back(common ? b.in[j].port : int(in.size()));
        if (common)
            entering[j] = a.in[b.in[j].port];
        else
            in.emplace_back(), out.emplace_back();
        in[wires[j]] = {second, j}, out[wires[j]] = b.out[j];
    }
    Matrix carried = tensor(identity(size - a.size()), a.matrix);
    apply_after(carried, b.matrix, wires);
    apply_before(carried, adjoint(b.matrix), wires);

    std::vector<std::tuple<Matrix, Port, Port>> singles;
    Peeled parts;
    double distance = 0;
    for (int wire = size - 1; wire >= 0 && carried.wires > a.size(); --wire) {
        if (in[wire].node != second || !peel(carried, wire, wire, near, parts)) continue;
        singles.emplace_back(parts.single, in[wire], out[wire]);
        in.erase(in.begin() + wire), out.erase(out.begin() + wire);
        carried = std::move(parts.rest), distance += std::sqrt(parts.infidelity);
    }
    if (carried.wires > a.size() || !make_adjacent(first, second, budget)) return false;

    if (b.origin == DONE) wake_before(first);
    lost += distance;
    for (int j = 0; j < b.size(); ++j) link(entering[j], {second, j});
    for (const auto& [single, from, to] : singles) hand_on(single, from, to);
    a.matrix = std::move(carried);
    // It has taken on twice the rounding error of `second`, and others will pass it in turn.
    restore_unitarity(a.matrix);
    for (int j = 0; j < a.size(); ++j) link(in[j], {first, j}), link({first, j}, out[j]);
    return true;
}

void Miter::settle(int index, Budget& budget) {
    auto advance = [&] {
        Wires next;
        for (Port port : nodes[index].out)
            if (nodes[port.node].origin != END && std::ranges::find(next, port.node) == next.end())
                next.push_back(port.node);
        std::ranges::sort(next, {}, [&](int other) { return nodes[other].time; });
        for (int other : next)
            if (shared(index, other) == std::min(nodes[index].size(), nodes[other].size()) &&
                make_adjacent(index, other, budget))
                return merge(index, other, budget), true;
        return std::ranges::any_of(next, [&](int other) { return pass(index, other, budget); });
    };
    while (!factor(index, budget) && advance()) {
    }
}

void Miter::settle_all(Budget& budget) {
    while (!awake.empty()) {
        const int index = awake.back();
        std::erase(awake, index);
        if (nodes[index].alive) settle(index, budget);
    }
}

void Miter::grow(int size, Budget& budget) {
    while (true) {
        // Only where the two circuits meet: smallest first, and clusters before plain blocks.
        std::vector<std::tuple<int, int, double, int, int>> choices;
        budget.spend(5.0 * nodes.size());
        for (int first = 2 * width; first < int(nodes.size()); ++first) {
            const Node& a = nodes[first];
            if (!a.alive) continue;
            for (Port port : a.out) {
                const Node& b = nodes[port.node];
                const int joint = a.size() + b.size() - shared(first, port.node);
                if ((a.origin | b.origin) == MIXED && joint <= size)
                    choices.emplace_back(joint, -a.size() - b.size(), b.time - a.time, first, port.node);
            }
        }
        std::ranges::sort(choices);
        auto chosen = std::ranges::find_if(choices, [&](const auto& choice) {
            return make_adjacent(get<3>(choice), get<4>(choice), budget);
        });
        if (chosen == choices.end()) return;
        merge(get<3>(*chosen), get<4>(*chosen), budget);
        awake.push_back(get<3>(*chosen));
        settle_all(budget);
    }
}

Fused Miter::remainder() const {
    std::vector<Wires> lines(nodes.size());
    for (int wire = 0; wire < width; ++wire) lines[entry_line[wire]] = {wire};
    Fused result;
    auto emit = [&](int index) {
        for (Port port : nodes[index].in) lines[index].push_back(lines[port.node][port.port]);
        result.blocks.push_back({lines[index], nodes[index].matrix});
    };
    for (int index : in_order()) emit(index);
    for (int line : exit_line) emit(width + line), result.line_at_end.push_back(lines[width + line][0]);
    return result;
}

Fused inverse(const Fused& circuit) {
    Fused result{{}, Wires(circuit.line_at_end.size())};
    for (int wire = 0; wire < int(result.line_at_end.size()); ++wire)
        result.line_at_end[circuit.line_at_end[wire]] = wire;
    for (auto block = circuit.blocks.rbegin(); block != circuit.blocks.rend(); ++block) {
        result.blocks.push_back({block->wires, adjoint(block->matrix)});
        for (int& line : result.blocks.back().wires) line = result.line_at_end[line];
    }
    return result;
}

Arrival follow(const Fused& circuit, int wire, bool with_x, Budget& budget) {
    const Matrix x{1, {{}, {1}, {1}, {}}}, z{1, {{1}, {}, {}, {-1}}};
    Arrival arrival;
    for (const Matrix& start : with_x ? std::vector{z, x} : std::vector{z}) {
        Matrix observable = start;
        int line = wire;
        double amplitude = 0;
        budget.spend(3.0 * circuit.blocks.size());
        for (auto block = circuit.blocks.begin(); block != circuit.blocks.end(); ++block) {
            const int port = int(std::ranges::find(block->wires, line) - block->wires.begin());
            if (port == block->matrix.wires) continue;
            const size_t side = block->matrix.side();
            budget.spend(entries_of(block->matrix.wires) * side);
            Matrix image = adjoint(block->matrix);
            apply_after(image, observable, {port});
            apply_after(image, block->matrix, count_up(block->wires.size()));

            double most = -1;
            for (int j = 0; j < image.wires; ++j) {
                Matrix part{1, Amplitudes(4)};
                for (size_t i = 0; i < side / 2; ++i)
                    for (size_t entry = 0; entry < 4; ++entry)
                        part.entries[entry] +=
                            image(insert_bit(i, j, entry / 2), insert_bit(i, j, entry % 2)) * (2.0 / side);
                if (double weight = norm(part.entries) / 2; weight > most)
                    most = weight, observable = part, line = block->wires[j];
            }
            amplitude += std::sqrt(std::max(0.0, 1 - most)) / 2;
            if (1 - most < 1e-4) continue;
            auto touches = [&](const Block& later) {
                return later.wires.size() > 1 &&
                       std::ranges::find_first_of(later.wires, block->wires) != later.wires.end();
            };
            return {-1, (1 - most) / 4, std::none_of(block + 1, circuit.blocks.end(), touches)};
        }
        double moved = 0;
        for (int i = 0; i < 4; ++i) moved += norm(observable.entries[i] - start.entries[i]) / 8;
        arrival.infidelity += amplitude * amplitude + moved;
        const int end = int(std::ranges::find(circuit.line_at_end, line) - circuit.line_at_end.begin());
        if (arrival.wire >= 0 && arrival.wire != end) return {-1, 1, true};
        arrival.wire = end;
    }
    return arrival;
}
