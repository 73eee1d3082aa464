#include "synthesis/canonical_pair.hpp"

#include <complex>

namespace qutuner {

namespace {

using Complex = std::complex<double>;
template <class T>
using Square = std::array<std::array<T, 4>, 4>;
using Matrix = Square<Complex>;

constexpr Complex I{0, 1};

// The library's product checks for infinities, which is several times slower.
Complex times(Complex a, Complex b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Matrix operator*(const Matrix& left, const Matrix& right) {
    Matrix out{};
    for (int i = 0; i < 4; ++i)
        for (int k = 0; k < 4; ++k)
            for (int j = 0; j < 4; ++j) out[i][j] += times(left[i][k], right[k][j]);
    return out;
}

template <class Entry>
Matrix tabulated(Entry entry) {
    Matrix out;
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) out[i][j] = entry(i, j);
    return out;
}

// Qubit 0 is the low bit of an index.
Matrix tensor(const Rotation& low, const Rotation& high) {
    auto entry = [](const Rotation& r, int i, int j) {
        return i == j ? Complex{r.w, i ? r.v[Z] : -r.v[Z]} : Complex{i ? r.v[Y] : -r.v[Y], -r.v[X]};
    };
    return tabulated(
        [&](int i, int j) { return times(entry(low, i & 1, j & 1), entry(high, i >> 1, j >> 1)); });
}

// In this basis, pairs of one-qubit gates are the real rotations, and XX, YY and ZZ are diagonal.
const Matrix MAGIC = tabulated([](int i, int j) {
    constexpr Matrix COLUMNS{{{1, 0, 0, 1}, {I, 0, 0, {0, -1}}, {0, I, I, 0}, {0, 1, -1, 0}}};
    return COLUMNS[j][i] / std::numbers::sqrt2;
});
const Matrix FROM_MAGIC = tabulated([](int i, int j) { return std::conj(MAGIC[j][i]); });
constexpr int EIGENVALUES[3][4] = {{1, -1, 1, -1}, {-1, 1, 1, -1}, {1, 1, -1, -1}};

Matrix matrix_of(std::span<const Gate> gates) {
    Matrix u = tensor({}, {});
    std::array<Rotation, 2> pending;
    for (const Gate& gate : gates) {
        if (gate.kind == Kind::LOCAL) {
            pending[gate.qubits[0]] = gate.rotation * pending[gate.qubits[0]];
            continue;
        }
        u = tensor(pending[0], pending[1]) * u, pending = {};
        if (gate.kind == Kind::SWAP) std::swap(u[1], u[2]);
        const Complex odd = gate.kind == Kind::ZZ ? std::polar(1.0, gate.angle().value / 2) : 1;
        const Complex diagonal[] = {std::conj(odd), odd, odd, gate.kind == Kind::CZ ? -1 : std::conj(odd)};
        for (int row = 0; row < 4; ++row)
            for (Complex& entry : u[row]) entry = times(entry, diagonal[row]);
    }
    return tensor(pending[0], pending[1]) * u;
}

// The eigenvectors of a symmetric matrix, as the columns of a rotation, by Jacobi's method.
Square<double> eigenvectors(Square<double> a) {
    Square<double> vectors{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    for (int sweep = 0, turned = 1; turned && sweep < 20; ++sweep) {
        turned = 0;
        for (int p = 0; p < 4; ++p)
            for (int q = p + 1; q < 4; ++q) {
                if (std::abs(a[p][q]) < 1e-15) continue;
                const double ratio = (a[q][q] - a[p][p]) / (2 * a[p][q]);
                const double tangent = std::copysign(1 / (std::abs(ratio) + length(ratio, 1)), ratio);
                const double c = 1 / length(tangent, 1), s = tangent * c;
                auto turn = [&](double& x, double& y) {
                    std::tie(x, y) = std::pair{c * x - s * y, s * x + c * y};
                };
                for (int k = 0; k < 4; ++k) turn(a[k][p], a[k][q]), turn(vectors[k][p], vectors[k][q]);
                for (int k = 0; k < 4; ++k) turn(a[p][k], a[q][k]);
                turned = 1;
            }
    }
    return vectors;
}

// The one-qubit gates whose product is `real` in the magic basis. Nothing if it is a reflection.
std::optional<std::array<Rotation, 2>> factors(const Matrix& real) {
    const Matrix product = MAGIC * real * FROM_MAGIC;
    auto unit = [](int index) { return index ? Rotation::half_turn(index - 1) : Rotation{}; };
    static const auto UNITS = [&] {
        Square<Matrix> units;
        for (int index = 0; index < 16; ++index)
            units[index / 4][index % 4] = tensor(unit(index / 4), unit(index % 4));
        return units;
    }();
    Square<double> outer{};  // Of the two quaternions.
    std::tuple<double, int, int> largest{};
    double total = 0;
    for (int low = 0; low < 4; ++low)
        for (int high = 0; high < 4; ++high) {
            double& part = outer[low][high];
            for (int k = 0; k < 16; ++k)
                part += times(std::conj(UNITS[low][high][k / 4][k % 4]), product[k / 4][k % 4]).real() / 4;
            largest = std::max(largest, {std::abs(part), low, high});
        }
    const auto [size, low, high] = largest;
    auto normalised = [](double w, double x, double y, double z, double sign) {
        const double scale = sign / length(length(w, x), length(y, z));
        return Rotation{w * scale, {x * scale, y * scale, z * scale}};
    };
    for (int k = 0; k < 16; ++k)
        total += std::abs(outer[k / 4][k % 4] * outer[low][high] - outer[k / 4][high] * outer[low][k % 4]);
    if (total > 1e-6) return std::nullopt;
    return std::array{normalised(outer[0][high], outer[1][high], outer[2][high], outer[3][high], 1),
                      normalised(outer[low][0], outer[low][1], outer[low][2], outer[low][3],
                                 std::copysign(1, outer[low][high]))};
}

}  // namespace

std::optional<CanonicalPair> CanonicalPair::of(std::span<const Gate> gates) {
    const Matrix given = matrix_of(gates), u = FROM_MAGIC * given * MAGIC;
    const Matrix square = tabulated([&](int i, int j) { return u[j][i]; }) * u;
    // Its real and imaginary parts commute, and almost any mixture of them has just their eigenvectors.
    for (double mixture : {0.8137, -1.7391, 0.2719}) {
        Square<double> mixed;
        for (int k = 0; k < 16; ++k)
            mixed[k / 4][k % 4] = square[k / 4][k % 4].real() + mixture * square[k / 4][k % 4].imag();
        const Square<double> vectors = eigenvectors(mixed);
        Matrix left = u * tabulated([&](int i, int j) { return vectors[i][j]; });
        double phases[4];
        for (int j = 0; j < 4; ++j) {
            Complex eigenvalue = 0;
            for (int i = 0; i < 4; ++i) eigenvalue += times(left[i][j], left[i][j]);
            const Complex back = std::polar(1.0, -(phases[j] = std::arg(eigenvalue) / 2));
            for (int i = 0; i < 4; ++i) left[i][j] = times(left[i][j], back).real();
        }
        const auto before = factors(tabulated([&](int i, int j) { return vectors[j][i]; }));
        auto after = factors(left);
        if (!after) {
            for (auto& row : left) row[0] = -row[0];
            phases[0] += PI, after = factors(left);
        }
        if (!before || !after) continue;

        CanonicalPair pair{*before, *after, {}, {}};
        for (int j = 0; j < 4; ++j) {
            pair.account.phase += phases[j] / 4;
            for (int axis : {X, Y, Z}) pair.angles[axis] -= EIGENVALUES[axis][j] * phases[j] / 2;
        }
        const Matrix middle =
            tabulated([&](int i, int j) { return i == j ? std::polar(1.0, phases[i]) : 0; });
        const Matrix made = tensor(pair.after[0], pair.after[1]) * MAGIC * middle * FROM_MAGIC *
                            tensor(pair.before[0], pair.before[1]);
        double squares = 0;
        for (int k = 0; k < 16; ++k) squares += std::norm(made[k / 4][k % 4] - given[k / 4][k % 4]);
        if ((pair.account.rounded = std::sqrt(squares)) < 1e-10) return pair;
    }
    return std::nullopt;
}

}  // namespace qutuner
