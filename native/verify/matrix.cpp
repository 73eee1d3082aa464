#include "verify/matrix.hpp"

namespace {

template <int K>
void apply_small(Amplitudes& values, const Matrix& gate, const Wires& bits) {
    constexpr int side = 1 << K;
    std::array<size_t, side> offset{};
    std::array<Complex, side * side> entry;
    std::copy(gate.entries.begin(), gate.entries.end(), entry.begin());
    for (int row = 0; row < side; ++row)
        for (int j = 0; j < K; ++j) offset[row] |= size_t(row >> j & 1) << bits[j];
    const size_t mask = offset[side - 1], size = values.size();
    Complex* data = values.data();
    for (size_t base = 0; base < size; base = ((base | mask) + 1) & ~mask) {
        std::array<Complex, side> old;
#pragma GCC unroll 8
        for (int column = 0; column < side; ++column) old[column] = data[base | offset[column]];
#pragma GCC unroll 8
        for (int row = 0; row < side; ++row) {
            Complex sum = entry[row * side] * old[0];
#pragma GCC unroll 8
            for (int column = 1; column < side; ++column) sum += entry[row * side + column] * old[column];
            data[base | offset[row]] = sum;
        }
    }
}

void apply_large(Amplitudes& values, const Matrix& gate, const Wires& bits) {
    const size_t side = gate.side();
    std::vector<size_t> offset(side);
    for (size_t row = 0; row < side; ++row)
        for (int j = 0; j < gate.wires; ++j) offset[row] |= (row >> j & 1) << bits[j];
    const size_t mask = offset.back();
    Amplitudes old(side);
    for (size_t base = 0; base < values.size(); base = ((base | mask) + 1) & ~mask) {
        for (size_t column = 0; column < side; ++column) old[column] = values[base | offset[column]];
        for (size_t row = 0; row < side; ++row) {
            Complex sum;
            for (size_t column = 0; column < side; ++column) sum += gate(row, column) * old[column];
            values[base | offset[row]] = sum;
        }
    }
}

void normalise(Matrix& matrix) {
    double scale = std::sqrt(matrix.side() / norm(matrix.entries));
    for (Complex& z : matrix.entries) z = z * scale;
}

}  // namespace

Matrix identity(int wires) {
    Matrix result{wires, Amplitudes(size_t{1} << 2 * wires)};
    for (size_t i = 0; i < result.side(); ++i) result(i, i).re = 1;
    return result;
}

Matrix adjoint(const Matrix& matrix) {
    Matrix result = matrix;
    for (size_t row = 0; row < matrix.side(); ++row)
        for (size_t column = 0; column < matrix.side(); ++column)
            result(row, column) = conj(matrix(column, row));
    return result;
}

Matrix tensor(const Matrix& high, const Matrix& low) {
    Matrix result{high.wires + low.wires, Amplitudes(high.entries.size() * low.entries.size())};
    const size_t mask = low.side() - 1;
    for (size_t row = 0; row < result.side(); ++row)
        for (size_t column = 0; column < result.side(); ++column)
            result(row, column) =
                high(row >> low.wires, column >> low.wires) * low(row & mask, column & mask);
    return result;
}

void apply(Amplitudes& values, const Matrix& gate, const Wires& bits) {
    switch (gate.wires) {
        case 1:
            return apply_small<1>(values, gate, bits);
        case 2:
            return apply_small<2>(values, gate, bits);
        case 3:
            return apply_small<3>(values, gate, bits);
        default:
            return apply_large(values, gate, bits);
    }
}

void apply_after(Matrix& matrix, const Matrix& gate, const Wires& wires) {
    Wires bits = wires;
    for (int& bit : bits) bit += matrix.wires;
    apply(matrix.entries, gate, bits);
}

void apply_before(Matrix& matrix, const Matrix& gate, const Wires& wires) {
    Matrix transposed = adjoint(gate);
    for (Complex& z : transposed.entries) z = conj(z);
    apply(matrix.entries, transposed, wires);
}

void restore_unitarity(Matrix& matrix) {
    const Wires all = count_up(matrix.wires);
    Matrix correction = adjoint(matrix);
    apply_before(correction, matrix, all);
    for (Complex& z : correction.entries) z = z * -0.5;
    for (size_t i = 0; i < matrix.side(); ++i) correction(i, i).re += 1.5;
    apply_before(matrix, correction, all);
}

bool peel(const Matrix& matrix, int input, int output, double limit, Peeled& result) {
    const size_t half = matrix.side() / 2, row_bit = size_t{1} << output, column_bit = size_t{1} << input;
    auto corner = [&](size_t row, size_t column) {
        row = insert_bit(row, output, 0), column = insert_bit(column, input, 0);
        return std::array{matrix(row, column), matrix(row, column | column_bit),
                          matrix(row | row_bit, column), matrix(row | row_bit, column | column_bit)};
    };
    auto weight = [](const std::array<Complex, 4>& z) {
        return norm(z[0]) + norm(z[1]) + norm(z[2]) + norm(z[3]);
    };

    // In a product every 2 x 2 corner is a multiple of the one-qubit gate. The first row has a large one.
    std::array<Complex, 4> guess{};
    for (size_t column = 0; column < half; ++column)
        if (auto z = corner(0, column); weight(z) > weight(guess)) guess = z;
    const double guess_weight = weight(guess);
    if (norm(guess[0] * guess[3] - guess[1] * guess[2]) < 0.24 * guess_weight * guess_weight) return false;

    std::array<Complex, 4> refined{};
    double missed = 0;
    const double hopeless = 1e3 * limit * matrix.side() + 1e-12;
    for (size_t row = 0; row < half; ++row)
        for (size_t column = 0; column < half; ++column) {
            auto z = corner(row, column);
            Complex share;
            for (int i = 0; i < 4; ++i) share += conj(z[i]) * guess[i];
            if ((missed += weight(z) - norm(share) / guess_weight) > hopeless) return false;
            for (int i = 0; i < 4; ++i) refined[i] += z[i] * share;
        }
    result.single = Matrix{1, Amplitudes(refined.begin(), refined.end())};
    normalise(result.single);
    restore_unitarity(result.single);

    result.rest = Matrix{matrix.wires - 1, Amplitudes(half * half)};
    double lost = 0;
    for (size_t row = 0; row < half; ++row)
        for (size_t column = 0; column < half; ++column) {
            auto z = corner(row, column);
            Complex share;
            for (int i = 0; i < 4; ++i) share += conj(result.single.entries[i]) * z[i] * 0.5;
            for (int i = 0; i < 4; ++i) lost += norm(z[i] - result.single.entries[i] * share);
            result.rest(row, column) = share;
        }
    result.infidelity = lost / matrix.side();
    if (result.infidelity > limit) return false;
    normalise(result.rest);
    if (result.infidelity > 1e-20) restore_unitarity(result.rest);
    return true;
}
