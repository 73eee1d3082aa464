#include "verify/stray_phases.hpp"

#include <map>
#include <random>

namespace {

constexpr double NEAR = 1e-6;

double turned(double angle) { return std::abs(std::remainder(angle, 2 * HALF_TURN)); }

Mismatch fault_at(const Listing& listing, int operation, const char* cause) {
    return {"the phase at operation " + std::to_string(listing.operations[operation].origin) + cause};
}

// What the rest of a circuit depends on in one wire: nothing, only its value after `basis`, or anything.
struct Sight {
    enum { NOTHING, VALUE, EVERYTHING } extent;
    Spin basis{};
};

// What a wire holds along one path is a sum modulo 2 of unknown bits. Each unknown is a random word, so two
// different sums are taken for equal with a chance of 2^-128, whatever the certificate says.
struct Value {
    uint64_t low = 0, high = 0;

    auto operator<=>(const Value&) const = default;
    void operator^=(const Value& other) { low ^= other.low, high ^= other.high; }
};

class Paths {
    std::mt19937_64 random{std::random_device{}()};
    std::map<std::pair<Value, Value>, Value> products;
    const Value one = unknown();

    Value unknown() { return {random(), random()}; }

public:
    std::vector<Value> values;
    double lost = 0;

    explicit Paths(int width) {
        while (std::ssize(values) < width) values.push_back(unknown());
    }

    void turn(int wire, const Spin& spin) {
        if (spin.tilt() > NEAR) return forget(wire);
        lost += 2 * distance(spin, spin.upright());  // It is rounded both with the phases and without.
        if (spin.flips()) values[wire] ^= one;
    }
    void forget(int wire) { values[wire] = unknown(); }
    void follow(const Operation& operation) {
        const auto [a, b, c] = operation.wires;
        if (operation.kind == Kind::SWAP) std::swap(values[a], values[b]);
        if (operation.kind == Kind::CX) values[b] ^= values[a];
        if (operation.kind == Kind::CCX)
            values[c] ^= products.try_emplace(std::minmax(values[a], values[b]), unknown()).first->second;
    }
};

// A phase as a function of three values, with the first two in order.
struct Phase {
    std::array<Value, 3> values;
    PhaseTable table;

    Phase(const Paths& paths, const Operation& operation, const PhaseTable& given) : table(given) {
        for (int leg = 0; leg < 3; ++leg) values[leg] = paths.values[operation.wires[leg]];
        if (values[1] < values[0])
            std::swap(values[0], values[1]), std::swap(table[1], table[2]), std::swap(table[5], table[6]);
    }
};

// The most that the sum of two phases can be. Equal values never differ.
double largest_sum(const Phase& phase, const PhaseTable& other) {
    double largest = 0;
    for (int state = 0; state < 8; ++state)
        if (phase.values[0] != phase.values[1] || (state & 1) == (state >> 1 & 1))
            largest = std::max(largest, turned(phase.table[state] + other[state]));
    return largest;
}

}  // namespace

double show_unobserved(const Listing& listing, std::span<const Stray> strays, const Terms& terms) {
    std::vector<Sight> sights(listing.width, {terms.bits_only ? Sight::NOTHING : Sight::EVERYTHING});
    std::vector<char> is_measured(listing.width), is_busy(listing.width);  // By what follows.
    auto is_last_barrier = [&](const Operation& operation) {
        const auto wires = listing.wires_of(operation);
        return terms.ends_at_barrier && listing.fence_of(operation).role == Fence::BARRIER &&
               std::ranges::any_of(wires, [&](int wire) { return is_measured[wire]; }) &&
               std::ranges::none_of(wires, [&](int wire) { return is_busy[wire]; });
    };
    double lost = 0;
    auto stray = strays.rbegin();
    for (int index = int(listing.operations.size()); stray != strays.rend() && index-- > 0;) {
        const Operation& operation = listing.operations[index];
        const auto wires = listing.wires_of(operation);
        unsigned seen = 0b111;  // The legs on which a phase would show.
        if (operation.size() == 1) {
            sights[wires[0]].basis = sights[wires[0]].basis * operation.spin();
        } else if (operation.kind == Kind::SWAP) {
            std::swap(sights[wires[0]], sights[wires[1]]);
        } else if (operation.kind == Kind::OTHER) {
            const int role = listing.fence_of(operation).role;
            if (!is_last_barrier(operation))
                for (int wire : wires)
                    sights[wire] = {role == Fence::MEASURE ? Sight::VALUE
                                    : role == Fence::RESET ? Sight::NOTHING
                                                           : Sight::EVERYTHING};
        } else {
            // The gate is diagonal in some basis of each wire. If only values in those bases count later,
            // it might as well not be there. If not, it commutes with reading the ones that do.
            const bool has_target = operation.kind == Kind::CX || operation.kind == Kind::CCX;
            auto basis_on = [&](int wire) {
                return has_target && wire == wires.back() ? Spin::hadamard() : Spin{};
            };
            seen = 0;
            for (int leg = 0; int wire : wires) {
                Sight& sight = sights[wire];
                if (sight.extent == Sight::VALUE) {
                    const double tilt = (sight.basis * basis_on(wire).inverse()).tilt();
                    if (tilt > NEAR)
                        sight.extent = Sight::EVERYTHING;
                    else
                        lost += 2 * tilt, sight.basis = basis_on(wire);
                }
                seen |= unsigned(sight.extent == Sight::EVERYTHING) << leg++;
            }
            for (int wire : wires)
                if (seen && sights[wire].extent == Sight::NOTHING)
                    sights[wire] = {Sight::VALUE, basis_on(wire)};
        }
        const bool measures =
            operation.kind == Kind::OTHER && listing.fence_of(operation).role == Fence::MEASURE;
        for (int wire : wires) (measures ? is_measured : is_busy)[wire] = true;
        if (stray->operation != index) continue;
        double shown = 0;
        for (unsigned state = 0; state < 1u << wires.size(); ++state)
            shown = std::max(shown, turned(stray->table[state] - stray->table[state & ~seen]));
        if (shown > NEAR) throw fault_at(listing, index, " can be observed");
        lost += shown;
        ++stray;
    }
    return lost;
}

double show_paired(const Listing& listing, std::span<const Stray> strays) {
    Paths paths(listing.width);
    std::multimap<std::array<Value, 3>, Stray> open;
    auto stray = strays.begin();
    for (int index = 0; stray != strays.end(); ++index) {
        const Operation& operation = listing.operations[index];
        if (operation.size() == 1) paths.turn(operation.wires[0], operation.spin());
        if (operation.kind == Kind::OTHER)
            for (int wire : listing.wires_of(operation)) paths.forget(wire);
        if (stray->operation != index) {
            paths.follow(operation);
            continue;
        }
        if (operation.kind != Kind::CCX) throw fault_at(listing, index, " is not that of a Toffoli gate");
        PhaseTable ahead = stray->table;
        std::swap(ahead[0b011], ahead[0b111]);
        const Phase entering(paths, operation, ahead);
        paths.follow(operation);
        auto [partner, end] = open.equal_range(entering.values);
        while (partner != end && largest_sum(entering, partner->second.table) > NEAR) ++partner;
        if (partner != end) {
            paths.lost += largest_sum(entering, partner->second.table);
            open.erase(partner);
        } else {
            const Phase leaving(paths, operation, stray->table);
            open.insert({leaving.values, {index, leaving.table}});
        }
        ++stray;
    }
    if (open.empty()) return paths.lost;
    const auto first =
        std::ranges::min_element(open, {}, [](const auto& entry) { return entry.second.operation; });
    throw fault_at(listing, first->second.operation, " is never taken off");
}
