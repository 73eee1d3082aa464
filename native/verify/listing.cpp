#include "verify/listing.hpp"

#include <stdexcept>

namespace {

constexpr int MAX_WIDTH = 1 << 20, MAX_BITS = 1 << 24;

void require(bool holds, const char* fault) {
    if (!holds) throw std::invalid_argument(fault);
}

bool are_within(std::span<const int> numbers, int bound) {
    return std::ranges::all_of(numbers, [&](int number) { return number >= 0 && number < bound; });
}

bool are_distinct(Wires numbers) {
    std::ranges::sort(numbers);
    return std::ranges::adjacent_find(numbers) == numbers.end();
}

}  // namespace

int Operation::size() const {
    switch (kind) {
        case Kind::LOCAL:
        case Kind::EULER:
            return 1;
        case Kind::CZ:
        case Kind::ZZ:
        case Kind::SWAP:
        case Kind::CX:
            return 2;
        case Kind::CCZ:
        case Kind::CCX:
            return 3;
        default:
            return 0;
    }
}

Spin Operation::spin() const {
    return kind == Kind::EULER ? euler().spin() : Spin{{values[0], -values[3]}, {values[2], -values[1]}};
}

Euler Operation::euler() const {
    return kind == Kind::EULER ? Euler(values[0], values[1], values[2]) : Euler(spin());
}

Listing::Listing(int width, int bits, Wires starts, Wires ends)
    : width(width), bits(bits), starts(starts), ends(ends) {
    require(width >= 0 && width <= MAX_WIDTH && bits >= 0 && bits <= MAX_BITS, "its width is out of range");
    require(starts.size() == ends.size() && are_within(starts, width) && are_within(ends, width) &&
                are_distinct(starts) && are_distinct(ends),
            "its layout does not give each qubit a wire of its own");
}

void Listing::add(Kind kind, std::array<int, 3> wires, std::array<double, 4> values) {
    Operation operation{kind, wires, origin, values};
    const int size = operation.size();
    require(size > 0, "an operation has an unknown code");
    require(are_within({wires.data(), size_t(size)}, width), "a wire is out of range");
    require(
        (size < 2 || wires[0] != wires[1]) && (size < 3 || (wires[2] != wires[0] && wires[2] != wires[1])),
        "a gate has the same wire twice");
    double square = 0;
    for (double value : values) square += value * value;
    require(std::isfinite(square), "an angle is not a finite number");
    if (kind == Kind::LOCAL) {
        require(std::abs(square - 1) < 1e-6, "a one-qubit gate is not unitary");
        for (double& value : operation.values) value /= std::sqrt(square);
    }
    operations.push_back(operation);
}

void Listing::add_fence(Fence fence) {
    require(are_within(fence.wires, width) && are_distinct(fence.wires),
            "a wire is out of range or repeated");
    require(are_within(fence.bits, bits) && are_distinct(fence.bits), "a bit is out of range or repeated");
    require(fence.role >= Fence::BARRIER, "an operation has an unknown code");
    if (fence.role == Fence::MEASURE || fence.role == Fence::RESET)
        require(fence.wires.size() == 1 && fence.bits.size() == (fence.role == Fence::MEASURE),
                "a measurement or reset has the wrong number of wires");
    operations.push_back({Kind::OTHER, {int(fences.size())}, origin});
    fences.push_back(std::move(fence));
}

void Listing::add_snapshot(const SnapshotArrays& snapshot, const std::function<void(int)>& add_other) {
    const size_t count = snapshot.codes.size();
    require(snapshot.wires.size() == 3 * count && snapshot.values.size() == 4 * count &&
                snapshot.references.size() == count,
            "its arrays differ in length");
    operations.reserve(count);
    for (size_t index = 0; index < count; ++index) {
        origin = int(index);
        const Kind kind = Kind(snapshot.codes[index]);
        const int *on = &snapshot.wires[3 * index], reference = snapshot.references[index];
        const double* values = &snapshot.values[4 * index];
        require(kind <= Kind::OTHER, "an operation has an unknown code");
        if (kind == Kind::RZ || kind == Kind::ZZ) {
            require(reference >= -1 && reference < std::ssize(snapshot.symbols), "a symbol is out of range");
            const double angle = values[0] * (reference < 0 ? 1 : snapshot.symbols[reference]);
            add(kind == Kind::RZ ? Kind::EULER : kind, {on[0], on[1]}, {angle});
        } else if (kind == Kind::LOCAL) {
            add(kind, {on[0]}, {values[0], values[1], values[2], values[3]});
        } else if (kind == Kind::MEASURE) {
            add_fence({Fence::MEASURE, {on[0]}, {on[1]}});
        } else if (kind == Kind::RESET) {
            add_fence({Fence::RESET, {on[0]}, {}});
        } else if (kind == Kind::OTHER) {
            add_other(reference);
        } else {
            add(kind, {on[0], on[1], on[2]});
        }
    }
}

std::span<const int> Listing::wires_of(const Operation& operation) const {
    if (operation.kind == Kind::OTHER) return fence_of(operation).wires;
    return {operation.wires.data(), size_t(operation.size())};
}

Wires Listing::spares_used() const {
    std::vector<char> seen(width);
    for (int wire : starts) seen[wire] = true;
    Wires spares;
    auto note = [&](std::span<const int> wires) {
        for (int wire : wires)
            if (!seen[wire]) seen[wire] = true, spares.push_back(wire);
    };
    for (const Operation& operation : operations) note(wires_of(operation));
    note(ends);
    return spares;
}

std::vector<Gate> Listing::rows(size_t begin, size_t end, double& lead) const {
    require(begin <= end && end <= operations.size(), "the range is not within the operations");
    std::vector<Gate> out;
    out.reserve(end - begin);
    auto plain = [&](Code code, int a, int b, int c = 0) {
        out.push_back({double(code), {double(a), double(b), double(c)}, 0, 0, 0});
    };
    auto turn = [&](int wire, const Euler& angles) {
        out.push_back({double(U), {double(wire), 0, 0}, angles.tilt, angles.last, angles.first});
        lead -= (angles.first + angles.last) / 2;
    };
    for (const Operation& operation : std::span(operations).subspan(begin, end - begin)) {
        const auto [a, b, c] = operation.wires;
        const Kind kind = operation.kind;
        if (operation.size() == 1) {
            turn(a, operation.euler());
        } else if (kind == Kind::ZZ) {
            plain(CX, a, b), turn(b, {operation.values[0], 0, 0}), plain(CX, a, b);
        } else if (kind == Kind::CCZ) {
            turn(c, {0, QUARTER_TURN, 0}), plain(CCX, a, b, c), turn(c, {0, -QUARTER_TURN, 0});
        } else if (kind == Kind::CCX) {
            plain(CCX, a, b, c);
        } else if (kind != Kind::OTHER) {
            plain(kind == Kind::CX ? CX : kind == Kind::CZ ? CZ : SWAP, a, b);
        }
    }
    return out;
}
