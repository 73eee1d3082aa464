// Guesses at what corresponds to what. A bad guess can lose a proof but never make a false one.
#include <stdexcept>

#include "verify/link.hpp"

namespace {

// Each fence is a block, and each entangler or run of them on one pair of wires.
struct Blocks {
    std::vector<int> of_operation;
    std::vector<std::vector<int>> on_wire;       // Bits come after `width` wires.
    std::vector<std::pair<int, size_t>> places;  // A wire of each block or -1, and its place on that wire.

    Blocks(const Listing& listing, int width, Grain grain) : on_wire(width + listing.bits) {
        std::vector<int> open_run(width, -1);
        for (const Operation& operation : listing.operations) {
            const int size = operation.size();
            if (size == 1) {
                of_operation.push_back(-1);
                continue;
            }
            const auto wires = listing.wires_of(operation);
            if (size == 2 && open_run[wires[0]] >= 0 && open_run[wires[0]] == open_run[wires[1]]) {
                of_operation.push_back(open_run[wires[0]]);
                continue;
            }
            const int block = int(places.size());
            of_operation.push_back(block), places.emplace_back(-1, 0);
            auto join = [&](int wire) {
                places.back() = {wire, on_wire[wire].size()};
                on_wire[wire].push_back(block);
            };
            for (int wire : wires) open_run[wire] = size == 2 && grain == Grain::RUNS ? block : -1;
            if (size == 0) {
                const Fence& fence = listing.fence_of(operation);
                for (int bit : fence.bits) join(width + bit);
                // Control flow may gain wires, so its bits say which it is.
                if (fence.role >= 0 && !fence.bits.empty()) continue;
            }
            for (int wire : wires) join(wire);
        }
    }
};

}  // namespace

std::vector<int> numbers_by_origin(const Listing& listing, std::span<const int> numbers) {
    std::vector<int> result;
    result.reserve(listing.operations.size());
    for (const Operation& operation : listing.operations) {
        if (size_t(operation.origin) >= numbers.size()) throw std::invalid_argument("it has too few windows");
        result.push_back(numbers[operation.origin]);
    }
    return result;
}

Wires starting_partners(const Listing& before, const Listing& after) {
    if (before.starts.size() != after.starts.size() || before.bits != after.bits)
        throw std::invalid_argument("it has another number of qubits or bits");
    const int width = std::max(before.width, after.width);
    if (before.starts == after.starts) return count_up(width);
    auto in_order = [&](const Listing& listing) {
        Wires order = listing.starts;
        for (int wire : listing.spares_used()) order.push_back(wire);
        std::vector<char> listed(width);
        for (int wire : order) listed[wire] = true;
        for (int wire = 0; wire < width; ++wire)
            if (!listed[wire]) order.push_back(wire);
        return order;
    };
    const Wires first = in_order(before), second = in_order(after);
    Wires partners(width);
    for (int place = 0; place < width; ++place) partners[first[place]] = second[place];
    return partners;
}

Numbering aligned(const Listing& before, const Listing& after, Grain grain) {
    const Wires partners = starting_partners(before, after);
    const int width = int(partners.size());
    Blocks first(before, width, grain), second(after, width, grain);
    // What has no counterpart comes last, so that the replay stops at the first difference.
    std::vector<int> numbers(second.places.size(), int(first.places.size()));
    for (int block = int(first.places.size()); block-- > 0;) {
        const auto [wire, place] = first.places[block];
        if (wire < 0) continue;
        const auto& candidates = second.on_wire[wire < width ? partners[wire] : wire];
        if (place < candidates.size()) numbers[candidates[place]] = block;
    }
    for (int& block : second.of_operation)
        if (block >= 0) block = numbers[block];
    return {std::move(first.of_operation), std::move(second.of_operation)};
}
