// One-qubit gates as rotations of the Bloch sphere, which leaves out global phase.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

constexpr double PI = std::numbers::pi;
constexpr double QUARTER = PI / 2;
// Angles this close count as equal: files print about ten digits. The infidelity is below 1e-14.
constexpr double EPSILON = 1e-7;

enum Axis { X, Y, Z };
using Vector = std::array<double, 3>;

inline bool negligible(double value) { return std::abs(value) < EPSILON; }
inline double wrapped(double angle) { return std::remainder(angle, 2 * PI); }
inline bool is_multiple(double angle, double unit) { return negligible(std::remainder(angle, unit)); }
inline bool is_polar(const Vector& v) { return negligible(v[X]) && negligible(v[Y]); }

struct Rotation {
    std::array<Vector, 3> m{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    static Rotation about(int axis, double cosine, double sine) {
        Rotation r;
        int from = (axis + 1) % 3, to = (axis + 2) % 3;
        r.m[from][from] = r.m[to][to] = cosine;
        r.m[to][from] = sine;
        r.m[from][to] = -sine;
        return r;
    }
    static Rotation about(int axis, double angle) { return about(axis, std::cos(angle), std::sin(angle)); }
    static Rotation half_turn(int axis) { return about(axis, -1, 0); }
    static Rotation hadamard() { return {{{{0, 0, 1}, {0, -1, 0}, {1, 0, 0}}}}; }
    // A Clifford that takes `axis` to +Z.
    static Rotation to_z(int axis) {
        return axis == X ? hadamard() : axis == Y ? about(X, 0, 1) : Rotation{};
    }

    Vector operator*(const Vector& v) const {
        Vector out;
        for (int i = 0; i < 3; ++i) out[i] = m[i][0] * v[0] + m[i][1] * v[1] + m[i][2] * v[2];
        return out;
    }
    Rotation operator*(const Rotation& first) const {
        Rotation out;
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j)
                out.m[i][j] = m[i][0] * first.m[0][j] + m[i][1] * first.m[1][j] + m[i][2] * first.m[2][j];
        return out;
    }
    Rotation inverse() const {
        Rotation out;
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j) out.m[i][j] = m[j][i];
        return out;
    }

    bool keeps_z_axis() const { return is_polar(m[Z]); }
    bool flips_z() const { return m[Z][Z] < 0; }
    bool is_diagonal() const { return keeps_z_axis() && !flips_z(); }
    bool keeps_x() const { return negligible(m[X][Y]) && negligible(m[X][Z]) && m[X][X] > 0; }
    bool is_identity() const { return is_diagonal() && keeps_x(); }
    // The angle of a rotation about Z.
    double phase() const { return std::atan2(m[Y][X], m[X][X]); }
};

// Rz(first), then Rx(tilt), then Rz(last).
struct Euler {
    double first, tilt, last;

    explicit Euler(const Rotation& r) {
        const Vector& row = r.m[Z];
        first = r.keeps_z_axis() ? 0 : std::atan2(row[X], row[Y]);
        tilt = r.keeps_z_axis() ? PI * r.flips_z() : std::atan2(std::hypot(row[X], row[Y]), row[Z]);
        // Taken from what is left, so that an ill-conditioned `first` cancels out.
        last = (r * Rotation::about(Z, -first) * Rotation::about(X, -tilt)).phase();
    }
};
