// One-qubit gates of determinant 1. Whatever phase a gate has beyond that is the circuit's.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace qutuner {

constexpr double PI = std::numbers::pi;
constexpr double QUARTER = PI / 2;
// Angles this close count as equal, since files print about ten digits. The difference goes on the account.
constexpr double EPSILON = 1e-7;

enum Axis { X, Y, Z };
using Vector = std::array<double, 3>;

inline bool negligible(double value) { return std::abs(value) < EPSILON; }
inline double wrapped(double angle) { return std::remainder(angle, 2 * PI); }
inline bool is_multiple(double angle, double unit) { return negligible(std::remainder(angle, unit)); }
inline bool is_polar(const Vector& v) { return negligible(v[X]) && negligible(v[Y]); }
inline double length(double a, double b) { return std::sqrt(a * a + b * b); }

// The matrix w - i (v[X] X + v[Y] Y + v[Z] Z).
struct Rotation {
    double w = 1;
    Vector v{};

    static Rotation about(int axis, double angle) {
        Rotation r{std::cos(angle / 2)};
        r.v[axis] = std::sin(angle / 2);
        return r;
    }
    // -i times the Pauli matrix.
    static Rotation half_turn(int axis) {
        Rotation r{0};
        r.v[axis] = 1;
        return r;
    }
    // -i times the Hadamard matrix.
    static Rotation hadamard() { return {0, {std::numbers::sqrt2 / 2, 0, std::numbers::sqrt2 / 2}}; }
    // A Clifford that takes `axis` to +Z.
    static Rotation to_z(int axis) {
        return axis == X ? hadamard() : axis == Y ? about(X, QUARTER) : Rotation{};
    }

    Rotation operator*(const Rotation& first) const {
        const auto& [u, f] = first;
        return {
            w * u - v[X] * f[X] - v[Y] * f[Y] - v[Z] * f[Z],
            {w * f[X] + u * v[X] + v[Y] * f[Z] - v[Z] * f[Y], w * f[Y] + u * v[Y] + v[Z] * f[X] - v[X] * f[Z],
             w * f[Z] + u * v[Z] + v[X] * f[Y] - v[Y] * f[X]}};
    }
    Vector operator*(const Vector& point) const { return (*this * Rotation{0, point} * inverse()).v; }
    Rotation inverse() const { return {w, {-v[X], -v[Y], -v[Z]}}; }

    double on_diagonal() const { return length(w, v[Z]); }
    double off_diagonal() const { return length(v[X], v[Y]); }
    bool flips_z() const { return w * w + v[Z] * v[Z] < 0.5; }
    bool is_diagonal() const { return negligible(2 * off_diagonal()); }
    bool keeps_z_axis() const { return is_diagonal() || negligible(2 * on_diagonal()); }
    bool is_identity() const { return is_diagonal() && negligible(2 * v[Z]); }

    // The nearest rotation that takes Z to +Z or -Z exactly.
    Rotation polar() const {
        const double size = flips_z() ? off_diagonal() : on_diagonal();
        return flips_z() ? Rotation{0, {v[X] / size, v[Y] / size, 0}}
                         : Rotation{w / size, {0, 0, v[Z] / size}};
    }
};

// Rz(first), then Rx(tilt), then Rz(last). The sign is the rotation's own; a negligible tilt is left out.
struct Euler {
    double first, tilt, last;

    explicit Euler(const Rotation& r) {
        const double half_sum = std::atan2(r.v[Z], r.w), half_difference = std::atan2(r.v[Y], r.v[X]);
        if (r.keeps_z_axis()) {
            first = 0, tilt = PI * r.flips_z(), last = 2 * (r.flips_z() ? half_difference : half_sum);
        } else {
            tilt = 2 * std::atan2(r.off_diagonal(), r.on_diagonal());
            first = half_sum - half_difference, last = half_sum + half_difference;
        }
    }
};

// What a list of gates leaves out of the operation that it stands for.
struct Account {
    double phase = 0;
    double rounded = 0;    // A bound on the distance between the two, in operator norm.
    double allowance = 0;  // How far `rounded` may be raised on purpose, to save gates.

    // Notes that `written` takes the place of `wanted`, which is close to it or to its negative.
    void substitute(const Rotation& wanted, const Rotation& written) {
        const Rotation rest = written.inverse() * wanted;
        if (rest.w < 0) phase = wrapped(phase + PI);
        rounded += length(rest.off_diagonal(), rest.v[Z]);
    }
    // The nearest multiple of a right angle.
    double squared_off(double angle) {
        const double excess = std::remainder(angle, QUARTER);
        rounded += std::abs(excess) / 2;
        return angle - excess;
    }
    void make_polar(Rotation& r) {
        rounded += r.flips_z() ? r.on_diagonal() : r.off_diagonal();
        r = r.polar();
    }
    void include(const Account& part) { phase += part.phase, rounded += part.rounded; }
};

}  // namespace qutuner
