// One-qubit gates in `rz`, `sx` and `x`.
#pragma once

#include "ir/bloch.hpp"
#include "ir/device.hpp"

namespace qutuner {

// Whether a Z rotation at either end has no effect: on |0>, or just before a measurement.
struct Slack {
    bool start = false, end = false;

    bool operator==(const Slack&) const = default;
};

struct GateCount {
    int pulses, phases;
};

// What `pulses_of` would write, read off the matrix with no trigonometry.
inline GateCount count_pulses(const Bloch& r, Slack slack) {
    const auto& m = r.m;
    if (r.keeps_z_axis()) return {r.flips_z(), !(slack.start || slack.end || r.keeps_x())};
    if (negligible(m[Z][Z]))
        return {1, !(slack.end || (negligible(m[X][Z]) && m[Y][Z] < 0)) +
                       !(slack.start || (negligible(m[Z][X]) && m[Z][Y] > 0))};
    // Two forms exist, and either outer phase can vanish in one of them.
    bool last = negligible(m[Y][Z]), first = negligible(m[Z][Y]);
    bool in_different_forms = first && last && !slack.start && !slack.end && m[Y][Y] > 0;
    return {2, 1 + !(last || slack.end) + !(first || slack.start) + in_different_forms};
}

struct Pulses {
    int count = 0;
    Op ops[5];
    double angles[5];
    Account account;

    void add(Op op, double angle) { ops[count] = op, angles[count++] = angle; }
};

inline Pulses pulses_of(const Rotation& r, Slack slack) {
    Pulses out;
    Rotation written;  // With the Z rotations that the slack leaves out.
    auto is_needed = [](double angle, bool is_free) {
        return !is_free && std::abs(wrapped(angle)) > 2 * EPSILON;
    };
    auto phase = [&](double angle, bool is_free) {
        angle = wrapped(angle);
        if (!is_free && !is_needed(angle, false)) return;
        written = Rotation::about(Z, angle) * written;
        if (is_free)
            out.account.phase -= angle / 2;  // On |0>. In front of a measurement, no phase matters.
        else
            out.add(Op::RZ, angle);
    };
    auto pulse = [&](Op op, double angle) {
        written = Rotation::about(X, angle) * written;
        out.account.phase -= angle / 2;
        out.add(op, 0);
    };
    const Euler e(r);
    if (r.keeps_z_axis()) {
        // Past an X, a Z rotation goes the other way.
        if (slack.start) phase(r.flips_z() ? -e.last : e.last, true);
        if (r.flips_z()) pulse(Op::X, PI);
        if (!slack.start) phase(e.last, slack.end);
    } else if (negligible(e.tilt - QUARTER)) {
        phase(e.first, slack.start), pulse(Op::SX, QUARTER), phase(e.last, slack.end);
    } else {
        // Rx(t) is Rz(-s pi/2) SX Rz(s (pi - t)) SX Rz(-s pi/2) for either sign s.
        auto outer = [&](int s) {
            return is_needed(e.first - s * QUARTER, slack.start) + is_needed(e.last - s * QUARTER, slack.end);
        };
        int s = outer(1) <= outer(-1) ? 1 : -1;
        phase(e.first - s * QUARTER, slack.start), pulse(Op::SX, QUARTER), phase(s * (PI - e.tilt), false);
        pulse(Op::SX, QUARTER), phase(e.last - s * QUARTER, slack.end);
    }
    out.account.substitute(r, written);
    return out;
}

}  // namespace qutuner
