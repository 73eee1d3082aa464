// Parity Twine (Klaver et al., arXiv:2408.10907), written for rotations about any axes.
// Its authors' company sells the method, and patents were not checked.
#include <algorithm>

#include "synthesis/synthesis.hpp"

namespace qutuner {

namespace {

// Every pair's parity appears on one wire, in two links a pair. The qubits end in reverse order.
void sweep(const std::vector<int>& letters, std::vector<Link>& links) {
    const int size = letters.size();
    auto add_into = [&](int from, int to) {
        links.push_back({Wire(from), Wire(to), uint8_t(letters[from]), uint8_t(letters[to] % 3 + 1)});
    };
    for (int last = size - 1; last > 0; --last)
        for (int place = 0; place < last; ++place) add_into(place + 1, place), add_into(place, place + 1);
    for (int place = size - 1; place > 0; --place) add_into(place, place - 1);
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

}  // namespace

std::optional<std::vector<Link>> sweep_parities(const Network& network, size_t limit) {
    const int size = network.qubits();
    std::vector<Pauli> axes;
    for (const auto& term : network.terms) axes.push_back(term.axis);
    std::vector<Link> links;
    for (drop_cleared(axes); !axes.empty(); drop_cleared(axes)) {
        if (links.size() + size * size - 1 > limit) return std::nullopt;
        std::vector<int> letters(size);
        for (const Pauli& axis : axes)
            for (int qubit = 0; qubit < size; ++qubit)
                if (!letters[qubit]) letters[qubit] = axis.letter(qubit);
        std::ranges::replace(letters, 0, 2);
        const size_t first = links.size();
        sweep(letters, links);

        // A sweep clears the pairs in its own letters, up to the first rotation in another on either qubit.
        std::vector<bool> is_blocked(size);
        std::erase_if(axes, [&](const Pauli& axis) {
            bool is_cleared = true;
            for (int qubit = 0; qubit < size; ++qubit)
                if (const int letter = axis.letter(qubit))
                    is_cleared &= letter == letters[qubit] && !is_blocked[qubit];
            for (int qubit = 0; qubit < size && !is_cleared; ++qubit)
                if (axis.letter(qubit) && axis.letter(qubit) != letters[qubit]) is_blocked[qubit] = true;
            return is_cleared && axis.weight() == 2;
        });
        Frame frame(size);
        for (const Link& link : std::span(links).subspan(first)) frame.append(link);
        for (Pauli& axis : axes) axis = frame.image(axis);
    }
    return links;
}

}  // namespace qutuner
