// Rotations on pairs of qubits, cleared by adding one qubit's parity into the others' wires in turn.
//
// The sweep is Parity Twine (Klaver et al., arXiv:2408.10907, and Dreier et al., arXiv:2501.14020), written
// for rotations about any axes. Its authors' company sells the method, and patents were not checked.
#include <algorithm>

#include "synthesis/synthesis.hpp"

namespace qutuner {

namespace {

// One pass in which each qubit in turn meets those after it. A qubit meets earlier ones in one letter and
// later ones in another, as it does in a Fourier transform.
struct Layer {
    std::vector<int> early_letters, late_letters;  // By qubit.
    std::vector<int> last_met;                     // By turn: the last turn whose qubit it must meet.

    // Takes the rotations that the pass clears out of `axes`.
    Layer(std::vector<Pauli>& axes, const std::vector<int>& turn_of)
        : early_letters(turn_of.size()), late_letters(turn_of.size()), last_met(turn_of.size()) {
        std::vector<unsigned> closed(turn_of.size());  // A bit for each letter that must wait.
        std::erase_if(axes, [&](const Pauli& axis) {
            int first = axis.first_qubit(), second = first;
            for (int qubit = first + 1; axis.weight() == 2 && second == first; ++qubit)
                if (axis.letter(qubit)) second = qubit;
            if (turn_of[second] < turn_of[first]) std::swap(first, second);
            const int late = axis.letter(first), early = axis.letter(second);
            auto is_open = [&](int qubit, int letter, int chosen) {
                return !(closed[qubit] >> letter & 1) && (!chosen || chosen == letter);
            };
            const bool is_cleared = first != second && is_open(first, late, late_letters[first]) &&
                                    is_open(second, early, early_letters[second]);
            closed[first] |= ~(1u << late);
            if (!is_cleared) return closed[second] |= ~(1u << early), false;
            late_letters[first] = late, early_letters[second] = early;
            last_met[turn_of[first]] = std::max(last_met[turn_of[first]], turn_of[second]);
            return true;
        });
        for (size_t qubit = 0; qubit < turn_of.size(); ++qubit) {
            int &early = early_letters[qubit], &late = late_letters[qubit];
            early = early ? early : late ? late : 2, late = late ? late : early;
        }
    }

    bool switches(int qubit) const { return early_letters[qubit] != late_letters[qubit]; }
};

// Wires that hold parities, each in a letter of its own.
class Parities {
    std::vector<int> letters, flips;
    std::vector<Link>& links;

public:
    Parities(const Layer& layer, std::vector<Link>& links) : letters(layer.early_letters), links(links) {
        for (int qubit = 0; int letter : letters)
            flips.push_back(layer.switches(qubit) ? letter ^ layer.late_letters[qubit] : letter % 3 + 1),
                ++qubit;
    }
    void add(int from, int to) {
        links.push_back({Wire(from), Wire(to), uint8_t(letters[from]), uint8_t(flips[to])});
    }
    // For the qubit that no other wire's parity includes.
    void switch_letter(int wire) { letters[wire] ^= flips[wire]; }
};

std::vector<int> path_from_root(const Tree& tree, int end) {
    std::vector<int> path{end};
    while (path.back()) path.push_back(tree.parent[path.back()]);
    std::ranges::reverse(path);
    return path;
}

// The parity at the root travels to the last wire in use and stays there. That takes two links for each wire
// that it moves through, and one for each beside its way.
void sweep(const Layer& layer, const Tree& comb, bool all_coupled, std::vector<Link>& links) {
    Parities wires(layer, links);
    const std::vector<int> qubits = sweeping_order(comb);
    for (int last = comb.size() - 1; last > 0; --last) {
        if (layer.switches(qubits[comb.size() - 1 - last])) wires.switch_letter(0);
        const std::vector<int> path = path_from_root(comb, last);
        for (size_t step = 1; step < path.size(); ++step) {
            const int here = path[step - 1], next = path[step];
            for (int tooth : comb.children[here])
                if (tooth < next) wires.add(here, tooth);
            wires.add(next, here), wires.add(here, next);
        }
    }
    for (int wire = comb.size() - 1; wire > 0; --wire) {
        const int middle = comb.parent[wire];
        if (all_coupled || middle == wire - 1)
            wires.add(wire, wire - 1);
        else
            for (int twice = 0; twice < 2; ++twice) wires.add(wire, middle), wires.add(middle, wire - 1);
    }
}

// Each wire of a line holds its difference from the one before, so a ladder out and back meets any number of
// neighbours in two links each, and no qubit moves. After Park and Ahn, Sci. Rep. 13, 8638.
void climb(const Layer& layer, std::vector<Link>& links) {
    Parities wires(layer, links);
    const int size = layer.last_met.size();
    for (int wire = size - 1; wire > 0; --wire) wires.add(wire - 1, wire);
    for (int qubit = 0; qubit + 1 < size; ++qubit) {
        if (layer.switches(qubit))
            wires.add(qubit, qubit + 1), wires.switch_letter(qubit), wires.add(qubit, qubit + 1);
        const int last = std::max(layer.last_met[qubit], qubit + 1);
        for (int wire = qubit + 1; wire < last; ++wire) wires.add(wire, wire + 1);
        for (int wire = last; wire > qubit; --wire) wires.add(wire - 1, wire);
    }
}

// The rotations that are left, less those that act on one qubit and wait for none.
void drop_cleared(std::vector<Pauli>& axes) {
    size_t kept = 0;
    for (Pauli& axis : axes) {
        auto blocks = [&](const Pauli& earlier) { return earlier.anticommutes(axis); };
        if (axis.weight() > 1 || std::any_of(axes.begin(), axes.begin() + kept, blocks))
            std::swap(axes[kept++], axis);
    }
    axes.resize(kept);
}

template <class Pass>
std::optional<std::vector<Link>> clear_layers(const Network& network, const std::vector<int>& order,
                                              size_t limit, Pass pass) {
    std::vector<int> turn_of(order.size());
    for (int turn = 0; int qubit : order) turn_of[qubit] = turn++;
    std::vector<Pauli> axes;
    for (const auto& term : network.terms) axes.push_back(term.axis);
    std::vector<Link> links;
    for (drop_cleared(axes); !axes.empty(); drop_cleared(axes)) {
        const size_t first = links.size();
        pass(Layer(axes, turn_of), links);
        if (links.size() > limit) return std::nullopt;
        Frame frame(network.qubits());
        for (const Link& link : std::span(links).subspan(first)) frame.append(link);
        for (Pauli& axis : axes) axis = frame.image(axis);
    }
    return links;
}

}  // namespace

std::vector<int> sweeping_order(const Tree& comb) {
    std::vector<int> holders = identity_permutation(comb.size()), order;
    for (int last = comb.size() - 1; last >= 0; --last) {
        order.push_back(holders[0]);
        const std::vector<int> path = path_from_root(comb, last);
        for (size_t step = 1; step < path.size(); ++step) holders[path[step - 1]] = holders[path[step]];
    }
    return order;
}

std::optional<std::vector<Link>> sweep_parities(const Network& network, const Tree& comb, bool all_coupled,
                                                size_t limit) {
    return clear_layers(network, sweeping_order(comb), limit,
                        [&](const Layer& layer, auto& links) { sweep(layer, comb, all_coupled, links); });
}

std::optional<std::vector<Link>> climb_parities(const Network& network, size_t limit) {
    return clear_layers(network, identity_permutation(network.qubits()), limit, climb);
}

}  // namespace qutuner
