#include "verify/diagram.hpp"

#include <bit>
#include <limits>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace {

constexpr double CLOSE = 1e-11;  // Numbers this close are taken for equal, and the difference is charged.
constexpr double NODE_WORK = 200;
constexpr int TERMINAL = 0;

double size_of(Complex z) { return std::sqrt(norm(z)); }
Complex over(Complex a, Complex b) { return a * conj(b) * (1 / norm(b)); }

struct Edge {
    int node = TERMINAL;
    Complex weight{};

    bool is_zero() const { return weight.re == 0 && weight.im == 0; }
    Edge times(Complex factor) const { return {node, weight * factor}; }
    bool operator==(const Edge& other) const {
        return node == other.node && weight.re == other.weight.re && weight.im == other.weight.im;
    }
};

using Quadrants = std::array<Edge, 4>;  // Row by row.

struct EdgeHash {
    template <size_t N>
    size_t operator()(const std::array<Edge, N>& edges) const {
        uint64_t hash = 0;
        for (const Edge& edge : edges)
            for (uint64_t word : {uint64_t(edge.node), std::bit_cast<uint64_t>(edge.weight.re),
                                  std::bit_cast<uint64_t>(edge.weight.im)})
                hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
        return hash;
    }
};

// A matrix whose largest entry is 1.
struct Node {
    Quadrants parts{};
    double smallest = 1;                   // Of the entries that are not zero.
    double in_a_row = 1, in_a_column = 1;  // Bounds on how many of those there are.
};

// Nothing is done to the wires above `top`, so their levels are left out.
struct Rooted {
    Edge edge;
    int top;
};

class Diagram {
    Budget& budget;
    const std::vector<bool>& zero;
    const int levels;
    std::vector<Node> nodes{1};
    std::unordered_map<Quadrants, int, EdgeHash> known;
    std::unordered_map<int64_t, double> numbers;
    double largest_change = 0;

    // These hold for one gate.
    const ControlledGate* gate = nullptr;
    std::vector<char> is_control;
    int lowest_control = 0;
    std::unordered_map<std::array<Edge, 2>, Edge, EdgeHash> sums;
    std::unordered_map<int, Edge> products;
    std::unordered_map<int, std::pair<Edge, Edge>> splits;

    double snapped(double value) {
        const double size = std::abs(value);
        if (size == 0 || size == 1) return value + 0.0;
        const int64_t cell = std::llround(size / CLOSE);
        auto found = numbers.find(cell);
        for (int step : {-1, 1})
            if (found == numbers.end()) found = numbers.find(cell + step);
        if (found == numbers.end()) found = numbers.emplace(cell, size).first;
        largest_change = std::max(largest_change, std::abs(found->second - size));
        return std::copysign(found->second, value) + 0.0;
    }
    Complex snapped(Complex z) { return {snapped(z.re), snapped(z.im)}; }

    Edge joined(Quadrants parts) {
        budget.spend(NODE_WORK);
        Complex scale{};
        for (const Edge& part : parts)
            if (norm(part.weight) > norm(scale) * (1 + 100 * CLOSE)) scale = part.weight;
        if (norm(scale) == 0) return {};
        for (Edge& part : parts)
            if ((part.weight = snapped(over(part.weight, scale))), part.is_zero()) part = {};
        const auto [entry, is_new] = known.try_emplace(parts, int(nodes.size()));
        if (is_new) nodes.push_back(described(parts));
        return {entry->second, scale};
    }

    Quadrants idle(Edge below, int level) const { return {below, {}, {}, zero[level] ? Edge{} : below}; }

    Node described(const Quadrants& parts) const {
        Node node{parts};
        double rows[2] = {}, columns[2] = {};
        for (int place = 0; place < 4; ++place) {
            if (parts[place].is_zero()) continue;
            const Node& child = nodes[parts[place].node];
            node.smallest = std::min(node.smallest, size_of(parts[place].weight) * child.smallest);
            rows[place / 2] += child.in_a_row, columns[place % 2] += child.in_a_column;
        }
        node.in_a_row = std::max(rows[0], rows[1]), node.in_a_column = std::max(columns[0], columns[1]);
        return node;
    }

    // The rows that the controls from this level down select, and the other rows.
    std::pair<Edge, Edge> split(Edge edge, int level) {
        if (edge.is_zero() || level > lowest_control) return {edge, {}};
        auto found = splits.find(edge.node);
        if (found == splits.end()) {
            Quadrants selected{}, others = nodes[edge.node].parts;
            for (int place = 0; place < 4; ++place)
                if (place >= 2 || !is_control[level])
                    std::tie(selected[place], others[place]) = split(others[place], level + 1);
            found = splits.emplace(edge.node, std::pair{joined(selected), joined(others)}).first;
        }
        return {found->second.first.times(edge.weight), found->second.second.times(edge.weight)};
    }

    Edge multiplied(Edge edge, int level) {
        if (edge.is_zero()) return {};
        auto found = products.find(edge.node);
        if (found == products.end()) {
            Quadrants parts = nodes[edge.node].parts;
            if (level == gate->target) {
                for (int column : {0, 1}) mix(parts[column], parts[2 + column]);
            } else {
                for (int place = 0; place < 4; ++place)
                    if (place >= 2 || !is_control[level]) parts[place] = multiplied(parts[place], level + 1);
            }
            found = products.emplace(edge.node, joined(parts)).first;
        }
        return found->second.times(edge.weight);
    }

    void mix(Edge& upper, Edge& lower) {
        const auto [first, first_rest] = split(upper, gate->target + 1);
        const auto [second, second_rest] = split(lower, gate->target + 1);
        const auto& matrix = gate->matrix;
        upper = sum(first_rest, sum(first.times(matrix[0]), second.times(matrix[1])));
        lower = sum(second_rest, sum(first.times(matrix[2]), second.times(matrix[3])));
    }

    void require_valid(const ControlledGate& given) const {
        auto is_wire = [&](int wire) { return wire >= 0 && wire < levels; };
        bool is_valid = is_wire(given.target);
        for (int wire : given.controls) is_valid &= is_wire(wire) && wire != given.target;
        for (Complex entry : given.matrix) is_valid &= norm(entry) < 2;
        if (!is_valid) throw std::invalid_argument("a controlled gate is malformed");
    }

public:
    Diagram(const std::vector<bool>& zero, Budget& budget) : budget(budget), zero(zero), levels(zero.size()) {
        for (double exact : {0.0, 1.0}) numbers[std::llround(exact / CLOSE)] = exact;
    }

    // The identity on the allowed inputs.
    Rooted start() const { return {{TERMINAL, {1, 0}}, levels}; }

    Edge raised(Rooted matrix, int level) {
        while (matrix.top > level) matrix.edge = joined(idle(matrix.edge, --matrix.top));
        return matrix.edge;
    }

    Edge sum(Edge a, Edge b) {
        if (norm(a.weight) < norm(b.weight)) std::swap(a, b);
        if (b.is_zero()) return a;
        const Complex ratio = snapped(over(b.weight, a.weight));
        if (a.node == b.node) return a.times(snapped(Complex{1, 0} + ratio));
        const std::array key{Edge{a.node}, Edge{b.node, ratio}};
        auto found = sums.find(key);
        if (found == sums.end()) {
            Quadrants parts = nodes[a.node].parts;
            for (int place = 0; place < 4; ++place)
                parts[place] = sum(parts[place], nodes[b.node].parts[place].times(ratio));
            found = sums.emplace(key, joined(parts)).first;
        }
        return found->second.times(a.weight);
    }

    Rooted after(const ControlledGate& given, Rooted matrix) {
        require_valid(given);
        int top = std::min(matrix.top, given.target);
        gate = &given, lowest_control = 0, is_control.assign(levels, false);
        for (int wire : given.controls)
            is_control[wire] = true, lowest_control = std::max(lowest_control, wire),
            top = std::min(top, wire);
        sums = decltype(sums)(), products = decltype(products)(), splits = decltype(splits)();
        Edge edge = multiplied(raised(matrix, top), top);
        while (top < levels && nodes[edge.node].parts == idle(nodes[edge.node].parts[0], top))
            edge = nodes[edge.node].parts[0].times(edge.weight), ++top;
        return {edge, top};
    }

    // A bound on the norm of a matrix with entries up to 1 where this one has any.
    double density(Edge edge) const {
        return std::sqrt(nodes[edge.node].in_a_row * nodes[edge.node].in_a_column);
    }
    // The rows and columns of an isometry are no longer than 1, which is often the better bound.
    double density_of_isometry(Edge edge) const {
        return std::min(density(edge), 1 / (norm(edge.weight) * std::pow(nodes[edge.node].smallest, 2)));
    }

    // A bound on how far any entry has been moved since the last call, by a few roundings on each level.
    double take_rounding() {
        return 16 * levels * (std::exchange(largest_change, 0) + std::numeric_limits<double>::epsilon());
    }

    Complex first_entry(Edge edge) const {
        while (edge.node != TERMINAL) edge = nodes[edge.node].parts[0].times(edge.weight);
        return edge.weight;
    }
};

}  // namespace

Departure departure_from_identity(std::span<const ControlledGate> gates, const std::vector<bool>& zero,
                                  Budget& budget) {
    Diagram diagram(zero, budget);
    Rooted so_far = diagram.start();
    double lost = 0;
    for (const ControlledGate& gate : gates) {
        // Tiny entries can add up to a large error where there are many, as between layers of Hadamards.
        const double density = 2 * diagram.density_of_isometry(so_far.edge);
        so_far = diagram.after(gate, so_far);
        lost += density * diagram.take_rounding();
    }
    const Edge product = diagram.raised(so_far, 0), start = diagram.raised(diagram.start(), 0);
    const Complex corner = diagram.first_entry(product);
    const double phase = std::atan2(corner.im, corner.re);
    const Edge rest = diagram.sum(product, start.times(polar(-1, phase)));
    lost += (diagram.density_of_isometry(product) + 1) * diagram.take_rounding();
    const double largest = size_of(rest.weight);
    return {phase, largest - lost, largest * diagram.density(rest) + lost};
}
