// One-qubit gates of determinant 1. Their phases are kept apart.
#pragma once

#include <numbers>

#include "verify/matrix.hpp"

constexpr double HALF_TURN = std::numbers::pi, QUARTER_TURN = HALF_TURN / 2;

inline double angle_of(Complex z) { return std::atan2(z.im, z.re); }
inline double length(Complex z) { return std::sqrt(norm(z)); }

// The matrix whose first column is (up, down). It also stands for the state that it makes from |0>.
struct Spin {
    Complex up{1, 0}, down{};

    static Spin about_z(double angle) { return {polar(1, -angle / 2)}; }
    static Spin flip() { return {{}, {0, -1}}; }
    static Spin hadamard() { return {{0, -std::numbers::sqrt2 / 2}, {0, -std::numbers::sqrt2 / 2}}; }

    Spin inverse() const { return {conj(up), down * -1}; }
    Spin normalised() const {
        const double scale = 1 / std::sqrt(norm(up) + norm(down));
        return {up * scale, down * scale};
    }
    bool flips() const { return norm(down) > norm(up); }
    // About the distance to the nearest gate that keeps or reverses the Z axis.
    double tilt() const { return std::sqrt(std::min(norm(up), norm(down))); }
    Spin upright() const { return (flips() ? Spin{{}, down} : Spin{up, {}}).normalised(); }
};

inline Spin operator*(const Spin& later, const Spin& earlier) {
    return {later.up * earlier.up - conj(later.down) * earlier.down,
            later.down * earlier.up + conj(later.up) * earlier.down};
}

// In operator norm.
inline double distance(const Spin& a, const Spin& b) {
    return std::sqrt(norm(a.up - b.up) + norm(a.down - b.down));
}

// Rz(last) Ry(tilt) Rz(first), sign included.
struct Euler {
    double first, tilt, last;

    Euler(double first, double tilt, double last) : first(first), tilt(tilt), last(last) {}
    explicit Euler(const Spin& spin) : tilt(2 * std::atan2(length(spin.down), length(spin.up))) {
        const double sum = -angle_of(spin.up), difference = angle_of(spin.down);
        if (spin.tilt() < 1e-14)
            first = spin.flips() ? -2 * difference : 2 * sum, last = 0;
        else
            first = sum - difference, last = sum + difference;
    }

    Spin spin() const {
        if (tilt == 0) return Spin::about_z(first + last);
        return {polar(std::cos(tilt / 2), -(first + last) / 2),
                polar(std::sin(tilt / 2), (last - first) / 2)};
    }
};
