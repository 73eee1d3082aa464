#include "verify/strands.hpp"

namespace {

constexpr double MAX_TILT = 1e-5;  // Of a gate that is overtaken. What it has is charged.

}  // namespace

Strands::Strands(const Listing& listing, int width, bool keeps_toffolis, Budget& budget)
    : listing(listing), phase(listing.phase), front(width + listing.bits, -1), budget(budget) {
    budget.spend(30.0 * listing.operations.size());
    size_t leg_count = front.size(), knot_count = 0;
    for (const Operation& operation : listing.operations)
        if (operation.size() != 1) leg_count += std::max(2, operation.size()), ++knot_count;
    legs.reserve(leg_count), knots.reserve(knot_count);

    std::vector<Spin> waiting(front.size());
    Wires last(front.size(), -1);
    auto add_leg = [&](int wire, int knot) {
        (last[wire] < 0 ? front[wire] : legs[last[wire]].next) = int(legs.size());
        last[wire] = int(legs.size());
        legs.push_back({waiting[wire], wire, knot});
        waiting[wire] = {};
    };
    const Spin hadamard = Spin::hadamard(), quarter = Spin::about_z(QUARTER_TURN);
    size_t cz_count = 0;
    for (int index = 0; index < std::ssize(listing.operations); ++index) {
        const Operation& operation = listing.operations[index];
        const auto wires = listing.wires_of(operation);
        if (operation.size() == 1) {
            waiting[wires[0]] = operation.spin() * waiting[wires[0]];
            continue;
        }
        const bool is_cz = operation.kind == Kind::CZ || operation.kind == Kind::CX;
        const bool turns_target =
            operation.kind == Kind::CX || (operation.kind == Kind::CCX && !keeps_toffolis);
        Knot knot{is_cz          ? Kind::ZZ
                  : turns_target ? Kind::CCZ
                                 : operation.kind,
                  index, int(legs.size()), 0, is_cz ? -QUARTER_TURN : operation.values[0]};
        if (turns_target) waiting[wires.back()] = hadamard * waiting[wires.back()];
        for (int wire : wires) add_leg(wire, int(knots.size()));
        if (operation.kind == Kind::OTHER)
            for (int bit : listing.fence_of(operation).bits) add_leg(width + bit, int(knots.size()));
        if (is_cz) waiting[wires[0]] = waiting[wires[1]] = quarter, ++cz_count;
        if (turns_target) waiting[wires.back()] = hadamard.inverse() * waiting[wires.back()];
        knot.legs = int(legs.size()) - knot.first_leg;
        knots.push_back(knot);
    }
    for (int wire = 0; wire < std::ssize(front); ++wire) add_leg(wire, -1);
    phase += cz_count % 8 * HALF_TURN / 4;
}

Taken Strands::take(const Knot& knot, int leg) {
    const int own = knot.first_leg + leg, wire = legs[own].wire;
    int at = front[wire];
    Taken taken{wire, legs[at].before, at != own};
    if (!taken.pulled) return front[wire] = legs[own].next, taken;

    legs[at].before = {};
    int previous = at, passed = 0;
    for (; at != own; ++passed) {
        if (!knot.is_diagonal() || !knots[legs[at].knot].is_diagonal())
            throw Mismatch{"an operation overtakes one that it does not commute with"};
        previous = at, at = legs[at].next;
        Spin& between = legs[at].before;
        if (norm(between.up) != 0 && norm(between.down) != 0) {
            if (between.tilt() > MAX_TILT) throw Mismatch{"a gate overtakes a one-qubit gate that tilts it"};
            lost += distance(between, between.upright());
            between = between.upright();
        }
        taken.flipped ^= between.flips();
    }
    budget.spend(5.0 * passed);
    Leg& next = legs[legs[previous].next = legs[own].next];
    next.before = next.before * legs[own].before;
    return taken;
}

bool Strands::only_measurements_follow(const Knot& knot) const {
    bool measured = false;
    for (int leg = 0; leg < knot.legs; ++leg)
        for (int at = legs[knot.first_leg + leg].next; at >= 0; at = legs[at].next) {
            budget.spend(5);
            if (std::abs(legs[at].before.up.re) < 1 - 1e-15) return false;
            if (legs[at].knot < 0) break;
            const Knot& later = knots[legs[at].knot];
            if (later.kind != Kind::OTHER) return false;
            const int role = fence_of(later).role;
            if (role != Fence::MEASURE && role != Fence::BARRIER) return false;
            measured |= role == Fence::MEASURE;
        }
    return measured;
}
