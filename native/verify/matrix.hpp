// Small dense complex matrices. Wire j of a matrix is bit j of its row and column numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

// std::complex multiplies through a library call that handles infinities, which is several times slower.
struct Complex {
    double re = 0, im = 0;
    Complex& operator+=(Complex z) { return re += z.re, im += z.im, *this; }
};
inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
inline Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
inline Complex operator*(Complex a, double x) { return {a.re * x, a.im * x}; }
inline Complex conj(Complex z) { return {z.re, -z.im}; }
inline double norm(Complex z) { return z.re * z.re + z.im * z.im; }
inline Complex polar(double radius, double angle) {
    return {radius * std::cos(angle), radius * std::sin(angle)};
}

using Amplitudes = std::vector<Complex>;
using Wires = std::vector<int>;

inline double norm(const Amplitudes& values) {
    double total = 0;
    for (Complex z : values) total += norm(z);
    return total;
}

inline Wires count_up(size_t size) {
    Wires result(size);
    std::iota(result.begin(), result.end(), 0);
    return result;
}

inline size_t insert_bit(size_t index, int position, size_t bit) {
    size_t low = index & ((size_t{1} << position) - 1);
    return ((index - low) << 1) | (bit << position) | low;
}

// Row by row, so that as a vector the column takes the low bits and the row the high ones.
struct Matrix {
    int wires = 0;
    Amplitudes entries{{1, 0}};

    size_t side() const { return size_t{1} << wires; }
    Complex& operator()(size_t row, size_t column) { return entries[row << wires | column]; }
    Complex operator()(size_t row, size_t column) const { return entries[row << wires | column]; }
};

Matrix identity(int wires);
Matrix adjoint(const Matrix& matrix);
Matrix tensor(const Matrix& high, const Matrix& low);

// Multiplies `values` by `gate`, whose wire j acts on bit `bits[j]` of the index.
void apply(Amplitudes& values, const Matrix& gate, const Wires& bits);
void apply_after(Matrix& matrix, const Matrix& gate, const Wires& wires);
void apply_before(Matrix& matrix, const Matrix& gate, const Wires& wires);

// One Newton step towards the nearest unitary, which squares a small defect.
void restore_unitarity(Matrix& matrix);

// A unitary written as a one-qubit gate from one input to one output, beside a unitary on the other wires.
struct Peeled {
    Matrix single, rest;
    double infidelity;
};
bool peel(const Matrix& matrix, int input, int output, double limit, Peeled& result);
