// A one-qubit gate as the matrix that turns the Bloch sphere, from which pulses can be counted at a glance.
#pragma once

#include "ir/rotation.hpp"

namespace qutuner {

struct Bloch {
    std::array<Vector, 3> m{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    static Bloch of(const Rotation& r) {
        const double w = r.w, x = r.v[X], y = r.v[Y], z = r.v[Z];
        return {{{{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
                  {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
                  {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}}}};
    }
    static Bloch about(int axis, double cosine, double sine) {
        Bloch r;
        int from = (axis + 1) % 3, to = (axis + 2) % 3;
        r.m[from][from] = r.m[to][to] = cosine;
        r.m[to][from] = sine;
        r.m[from][to] = -sine;
        return r;
    }
    static Bloch half_turn(int axis) { return about(axis, -1, 0); }

    // One of the two rotations that turn the sphere like this.
    Rotation lifted() const {
        // Each row is a multiple of (w, x, y, z), and the one with the largest diagonal is the most accurate.
        const double x = m[Z][Y] - m[Y][Z], y = m[X][Z] - m[Z][X], z = m[Y][X] - m[X][Y];
        const double xy = m[X][Y] + m[Y][X], xz = m[X][Z] + m[Z][X], yz = m[Y][Z] + m[Z][Y];
        const double trace = m[X][X] + m[Y][Y] + m[Z][Z];
        const double rows[4][4] = {{1 + trace, x, y, z},
                                   {x, 1 + 2 * m[X][X] - trace, xy, xz},
                                   {y, xy, 1 + 2 * m[Y][Y] - trace, yz},
                                   {z, xz, yz, 1 + 2 * m[Z][Z] - trace}};
        int best = 0;
        for (int row = 1; row < 4; ++row)
            if (rows[row][row] > rows[best][best]) best = row;
        const double* q = rows[best];
        const double size = length(length(q[0], q[1]), length(q[2], q[3]));
        return {q[0] / size, {q[1] / size, q[2] / size, q[3] / size}};
    }

    Bloch operator*(const Bloch& first) const {
        Bloch out;
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j)
                out.m[i][j] = m[i][0] * first.m[0][j] + m[i][1] * first.m[1][j] + m[i][2] * first.m[2][j];
        return out;
    }
    // The product with a turn about Z that comes after it, or before it.
    Bloch then_about_z(double cosine, double sine) const {
        Bloch out = *this;
        for (int j = 0; j < 3; ++j)
            out.m[X][j] = cosine * m[X][j] - sine * m[Y][j], out.m[Y][j] = sine * m[X][j] + cosine * m[Y][j];
        return out;
    }
    Bloch after_about_z(double cosine, double sine) const {
        Bloch out = *this;
        for (int i = 0; i < 3; ++i)
            out.m[i][X] = cosine * m[i][X] + sine * m[i][Y], out.m[i][Y] = cosine * m[i][Y] - sine * m[i][X];
        return out;
    }
    Bloch inverse() const {
        Bloch out;
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j) out.m[i][j] = m[j][i];
        return out;
    }

    bool keeps_z_axis() const { return is_polar(m[Z]); }
    bool flips_z() const { return m[Z][Z] < 0; }
    bool keeps_x() const { return negligible(m[X][Y]) && negligible(m[X][Z]) && m[X][X] > 0; }
};

}  // namespace qutuner
