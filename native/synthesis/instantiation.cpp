#include "synthesis/instantiation.hpp"

#include <algorithm>
#include <stdexcept>

#include "ir/vectorised.hpp"

namespace qutuner {

namespace {

using Step = Ansatz::Step;

// Sums are spelt out lane by lane, so their order does not depend on the instructions that there are.
constexpr int LANES = 4;
using Lanes = double __attribute__((vector_size(8 * LANES), aligned(8)));
double total_of(const Lanes& lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

template <int SIDE>
struct Square {
    static constexpr int PARTS = SIDE / LANES;
    Lanes rows[SIDE][PARTS];

    double at(int row, int column) const { return rows[row][column / LANES][column % LANES]; }
    void set(int row, int column, double value) { rows[row][column / LANES][column % LANES] = value; }
};

template <int SIDE>
struct Unitary {
    static constexpr int PARTS = SIDE / LANES;
    Square<SIDE> re, im;

    // On the left.
    void apply(const Step& step) {
        const int bit = 1 << step.a, both = bit | 1 << step.b;
        const double c = step.cosine, s = step.sine;
        for (int low = 0; low < SIDE; ++low) {
            if (low & bit) continue;
            for (int part = 0; part < PARTS; ++part) {
                Lanes &x = re.rows[low][part], &y = im.rows[low][part];
                Lanes &u = re.rows[low | bit][part], &v = im.rows[low | bit][part];
                const Lanes x0 = x, y0 = y, u0 = u, v0 = v;
                if (step.type == Step::TURN_Z)
                    x = c * x0 + s * y0, y = c * y0 - s * x0, u = c * u0 - s * v0, v = c * v0 + s * u0;
                else if (step.type == Step::TURN_X)
                    x = c * x0 + s * v0, y = c * y0 - s * u0, u = c * u0 + s * y0, v = c * v0 - s * x0;
                else if (((low | bit) & both) == both)
                    u = -u0, v = -v0;
            }
        }
    }

    // The step's Pauli as it is before this unitary. A Hermitian matrix is held as its real part plus its
    // imaginary part, which keeps inner products.
    void pull_back(const Step& step, Square<SIDE>& out) const {
        const int bit = 1 << step.a, flipped = step.type == Step::TURN_X ? bit : 0;
        Square<SIDE> sums, differences;
        for (int row = 0; row < SIDE; ++row)
            for (int part = 0; part < PARTS; ++part) {
                const Lanes x = re.rows[row ^ flipped][part], y = im.rows[row ^ flipped][part];
                const double sign = !flipped && row & bit ? -1 : 1;
                sums.rows[row][part] = sign * (y + x), differences.rows[row][part] = sign * (y - x);
            }
        constexpr int TOGETHER = std::min(SIDE, 8 / PARTS);
        for (int first = 0; first < SIDE; first += TOGETHER) {
            Lanes totals[TOGETHER][PARTS] = {};
            for (int inner = 0; inner < SIDE; ++inner)
                for (int row = 0; row < TOGETHER; ++row)
                    for (int part = 0; part < PARTS; ++part)
                        totals[row][part] += re.at(inner, first + row) * sums.rows[inner][part] +
                                             im.at(inner, first + row) * differences.rows[inner][part];
            for (int row = 0; row < TOGETHER; ++row)
                for (int part = 0; part < PARTS; ++part) out.rows[first + row][part] = totals[row][part];
        }
    }
};

// Fills the lower triangle of the inner products of `count` vectors, a multiple of 4.
VECTORISED void inner_products(const Lanes* vectors, int length, int count, double* out) {
    for (int row = 0; row < count; row += 2)
        for (int column = 0; column <= row; column += LANES) {
            Lanes totals[2][LANES] = {};
            for (int at = 0; at < length; ++at)
                for (int i = 0; i < 2; ++i)
                    for (int j = 0; j < LANES; ++j)
                        totals[i][j] +=
                            vectors[(row + i) * length + at] * vectors[(column + j) * length + at];
            for (int i = 0; i < 2; ++i)
                for (int j = 0; j < LANES; ++j) out[(row + i) * count + column + j] = total_of(totals[i][j]);
        }
}

// Solves (A + damping) x = b by Cholesky's method, where b is row `size` of A. Rows are `stride` long.
VECTORISED void solve_damped(const double* matrix, int size, int stride, double damping, double* factor,
                             double* solution) {
    std::fill_n(factor, stride * stride, 0);
    for (int column = 0; column < size; ++column) {
        const auto* pivots = reinterpret_cast<const Lanes*>(factor + column * stride);
        double scale = 0;
        for (int row = column; row <= size; ++row) {
            const auto* entries = reinterpret_cast<const Lanes*>(factor + row * stride);
            Lanes total{};
            for (int part = 0; part * LANES < column; ++part) total += entries[part] * pivots[part];
            const double rest = matrix[row * stride + column] - total_of(total);
            if (row == column)
                solution[column] = scale = 1 / std::sqrt(std::max(rest + damping, damping));
            else
                factor[row * stride + column] = rest * scale;
        }
    }
    double* rest = factor + size * stride;
    for (int row = size; row-- > 0;) {
        solution[row] *= rest[row];
        for (int column = 0; column < row; ++column)
            rest[column] -= factor[row * stride + column] * solution[row];
    }
}

template <int SIDE>
VECTORISED void multiply_out(const std::vector<Step>& steps, Unitary<SIDE>& product, Square<SIDE>* slopes) {
    for (const Step& step : steps) {
        product.apply(step);
        if (slopes && step.type != Step::CZ && !step.is_fixed) product.pull_back(step, *slopes++);
    }
}

template <int QUBITS>
class SizedInstantiator : public Instantiator {
    static constexpr int SIDE = 1 << QUBITS;
    Unitary<SIDE> undone;              // The inverse of what is wanted.
    std::vector<Square<SIDE>> slopes;  // For each free angle, and then the way to the goal.
    std::vector<double> products, factor, changes;
    std::vector<Step> tried;

    // How far the steps are from what is wanted, and as a Hermitian matrix the way there.
    Fit measure(const std::vector<Step>& steps, Square<SIDE>* slopes, Square<SIDE>* way) {
        Unitary<SIDE> product = undone;
        multiply_out(steps, product, slopes);
        double real = 0, imaginary = 0, squares = 0;
        for (int i = 0; i < SIDE; ++i) real += product.re.at(i, i), imaginary += product.im.at(i, i);
        const double size = length(real, imaginary);
        real = size ? real / size : 1, imaginary = size ? imaginary / size : 0;
        auto re = [&](int i, int j) { return real * product.re.at(i, j) + imaginary * product.im.at(i, j); };
        auto im = [&](int i, int j) { return real * product.im.at(i, j) - imaginary * product.re.at(i, j); };
        for (int i = 0; i < SIDE; ++i)
            for (int j = 0; j < SIDE; ++j) {
                squares += (re(i, j) - (i == j)) * (re(i, j) - (i == j)) + im(i, j) * im(i, j);
                if (way) way->set(i, j, im(i, j) + im(j, i) + re(j, i) - re(i, j));
            }
        work += SIDE * SIDE * (0.004 + 0.0003 * steps.size());
        return {std::sqrt(squares), -std::atan2(imaginary, real)};
    }

public:
    void aim_at(const Ansatz& wanted, std::span<const int> outputs) override {
        Unitary<SIDE> whole{};
        for (int i = 0; i < SIDE; ++i) whole.re.set(i, i, 1);
        multiply_out<SIDE>(wanted.steps, whole, nullptr);
        for (int row = 0; row < SIDE; ++row) {
            int given = 0;
            for (int qubit = 0; qubit < QUBITS; ++qubit) given |= (row >> qubit & 1) << outputs[qubit];
            for (int column = 0; column < SIDE; ++column)
                undone.re.set(column, row, whole.re.at(given, column)),
                    undone.im.set(column, row, -whole.im.at(given, column));
        }
    }

    Fit fit(Ansatz& ansatz, int most_steps) override {
        constexpr double LEAST_DAMPING = 1e-11, SLOW = 0.99;
        constexpr int PATIENCE = 4;
        auto is_free = [](const Step& step) { return step.type != Step::CZ && !step.is_fixed; };
        const int angles = std::ranges::count_if(ansatz.steps, is_free),
                  padded = (angles / LANES + 1) * LANES;
        slopes.assign(padded, {}), changes.resize(padded);
        products.resize(padded * padded), factor.resize(padded * padded);
        Fit reached = measure(ansatz.steps, nullptr, nullptr);
        double damping = 0.1;
        for (int slow = 0, is_new = true; most_steps-- && slow < PATIENCE && reached.distance > EXACT;) {
            if (is_new) {
                measure(ansatz.steps, slopes.data(), &slopes[angles]);
                inner_products(slopes[0].rows[0], SIDE * SIDE / LANES, padded, products.data());
                work += 1e-4 * SIDE * SIDE * angles * (3 * SIDE + angles / 2);
            }
            const double scaled = SIDE * std::max(damping * std::min(1.0, reached.distance), LEAST_DAMPING);
            solve_damped(products.data(), angles, padded, scaled, factor.data(), changes.data());
            work += 0.002 * angles * angles;
            tried = ansatz.steps;
            for (const double* change = changes.data(); Step& step : tried) {
                if (!is_free(step)) continue;
                const double half = *change++ / 2;
                step.move(-half * step.sine, half * step.cosine);
            }
            const Fit next = measure(tried, nullptr, nullptr);
            slow = next.distance < SLOW * reached.distance ? 0 : slow + 1;
            is_new = next.distance < reached.distance, damping *= is_new ? 0.4 : 6;
            if (is_new) reached = next, ansatz.steps.swap(tried);
        }
        return reached;
    }
};

Step turn(Step::Type type, int qubit, double angle) {
    return {type, uint8_t(qubit), 0, false, std::cos(angle / 2), std::sin(angle / 2)};
}

// Half of the right angle that is nearest to the step's, as its cosine and sine.
std::pair<double, double> squared_off(const Step& step) {
    constexpr double HALF_WAY = 0.3826834323650898, ROOT = std::numbers::sqrt2 / 2;  // The sine of pi/8.
    if (std::abs(step.sine) < HALF_WAY) return {std::copysign(1, step.cosine), 0};
    if (std::abs(step.cosine) < HALF_WAY) return {0, std::copysign(1, step.sine)};
    return {std::copysign(ROOT, step.cosine), std::copysign(ROOT, step.sine)};
}

}  // namespace

Ansatz Ansatz::of(int qubits, std::span<const Gate> gates) {
    Ansatz ansatz{qubits};
    std::vector<Rotation> pending(qubits);
    auto flush = [&](int qubit) {
        const Euler euler(pending[qubit]);
        ansatz.steps.push_back(turn(Step::TURN_Z, qubit, euler.first));
        ansatz.steps.push_back(turn(Step::TURN_X, qubit, euler.tilt));
        pending[qubit] = Rotation::about(Z, euler.last);
    };
    for (const Gate& gate : gates) {
        const uint8_t a = gate.qubits[0], b = gate.qubits[1];
        if (gate.is_local())
            pending[a] = gate.rotation * pending[a];
        else
            flush(a), flush(b), ansatz.steps.push_back({Step::CZ, a, b});
    }
    for (int qubit = 0; qubit < qubits; ++qubit)
        flush(qubit), ansatz.steps.push_back(
                          {Step::TURN_Z, uint8_t(qubit), 0, false, pending[qubit].w, pending[qubit].v[Z]});
    return ansatz;
}

Ansatz Ansatz::on(int qubits, std::span<const Pair> pairs, Random& random) {
    std::vector<Gate> gates;
    for (auto [a, b] : pairs) gates.push_back({Kind::CZ, {a, b}});
    Ansatz ansatz = of(qubits, gates);
    for (Step& step : ansatz.steps) step.cosine = 0, step.shake(1, random);
    return ansatz;
}

std::vector<Ansatz::Pair> Ansatz::pairs() const {
    std::vector<Pair> found;
    for (const Step& step : steps)
        if (step.type == Step::CZ) found.emplace_back(step.a, step.b);
    return found;
}

void Ansatz::append_to(Circuit& out) const {
    for (const Step& step : steps)
        step.type == Step::CZ ? out.cz(step.a, step.b) : out.local(step.a, step.rotation());
}

std::unique_ptr<Instantiator> Instantiator::on(int qubits) {
    if (qubits == 2) return std::make_unique<SizedInstantiator<2>>();
    if (qubits == 3) return std::make_unique<SizedInstantiator<3>>();
    if (qubits == MOST_QUBITS) return std::make_unique<SizedInstantiator<MOST_QUBITS>>();
    throw std::invalid_argument("only 2 to 4 qubits can be fitted");
}

Instantiator::Fit Instantiator::square_off(Ansatz& ansatz, double allowed) {
    constexpr int MOST_STEPS = 16;
    // Tilts go first, since each costs two more gates. Among those, the nearest go first.
    auto rank = [](const Step& step) {
        const auto [cosine, sine] = squared_off(step);
        return std::pair{step.type == Step::TURN_Z, std::abs(step.sine * cosine - step.cosine * sine)};
    };
    std::vector<int> left;
    for (int index = 0; index < std::ssize(ansatz.steps); ++index)
        if (ansatz.steps[index].type != Step::CZ) left.push_back(index);
    for (Ansatz tried; !left.empty();) {
        const auto next =
            std::ranges::min_element(left, {}, [&](int index) { return rank(ansatz.steps[index]); });
        tried = ansatz;
        Step& step = tried.steps[*next];
        std::tie(step.cosine, step.sine) = squared_off(step), step.is_fixed = true;
        if (fit(tried, MOST_STEPS).distance <= allowed) std::swap(ansatz, tried);
        left.erase(next);
    }
    return fit(ansatz, MOST_STEPS);
}

}  // namespace qutuner
