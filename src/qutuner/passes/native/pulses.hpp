// One-qubit gates in `rz`, `sx` and `x`.
#pragma once

#include "native_gates.hpp"

// Whether a Z rotation at either end has no effect: on |0>, or just before a measurement.
struct Slack {
    bool start = false, end = false;
};

struct GateCount {
    int pulses, phases;
};

// What `append_pulses` would write, read off the matrix with no trigonometry.
inline GateCount count_pulses(const Rotation& r, Slack slack) {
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

inline void append_pulses(std::vector<Instruction>& out, int qubit, const Rotation& r, Slack slack) {
    auto is_needed = [](double angle, bool is_free) {
        return !is_free && std::abs(wrapped(angle)) > 2 * EPSILON;
    };
    auto phase = [&](double angle, bool is_free) {
        if (is_needed(angle, is_free)) out.push_back({"rz", {qubit}, {wrapped(angle)}});
    };
    auto pulse = [&](const char* name) { out.push_back({name, {qubit}}); };
    const Euler e(r);
    if (r.keeps_z_axis()) {
        if (r.flips_z()) pulse("x");
        phase(e.last, slack.start || slack.end);
    } else if (negligible(r.m[Z][Z])) {
        phase(e.first, slack.start), pulse("sx"), phase(e.last, slack.end);
    } else {
        // Rx(t) is Rz(-s pi/2) SX Rz(s (pi - t)) SX Rz(-s pi/2) for either sign s.
        auto outer = [&](int s) {
            return is_needed(e.first - s * QUARTER, slack.start) + is_needed(e.last - s * QUARTER, slack.end);
        };
        int s = outer(1) <= outer(-1) ? 1 : -1;
        phase(e.first - s * QUARTER, slack.start), pulse("sx"), phase(s * (PI - e.tilt), false);
        pulse("sx"), phase(e.last - s * QUARTER, slack.end);
    }
}
