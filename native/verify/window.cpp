#include "verify/window.hpp"

#include <bit>

namespace {

constexpr double NOISE = 1e-12;
constexpr double NEAR = 1e-6;  // What is this close to a simpler case is taken for it, and charged.
constexpr double FAR = 0.1;    // No bound needs to be sharp beyond this.

void reset(Matrix& matrix, int wires, double diagonal) {
    matrix.wires = wires;
    matrix.entries.assign(size_t{1} << 2 * wires, {});
    for (size_t i = 0; i < matrix.side(); ++i) matrix(i, i).re = diagonal;
}

// These multiply on the left.
void turn(Matrix& matrix, int slot, const Spin& spin) {
    const size_t stride = matrix.side() << slot, size = matrix.entries.size();
    Complex* entries = matrix.entries.data();
    for (size_t block = 0; block < size; block += 2 * stride)
        for (size_t i = block; i < block + stride; ++i) {
            const Spin column = spin * Spin{entries[i], entries[i + stride]};
            entries[i] = column.up, entries[i + stride] = column.down;
        }
}

void apply(Matrix& matrix, const Step& step, bool inverse) {
    if (step.kind == Kind::LOCAL)
        return turn(matrix, step.slots[0], inverse ? step.spin.inverse() : step.spin);
    const size_t side = matrix.side(), a = 1u << step.slots[0], b = 1u << step.slots[1],
                 c = 1u << step.slots[2];
    const Complex even = step.kind == Kind::ZZ ? polar(1, (inverse ? 0.5 : -0.5) * step.angle) : Complex{};
    for (size_t row = 0; row < side; ++row) {
        auto scale = [&](Complex factor) {
            for (size_t column = 0; column < side; ++column)
                matrix(row, column) = matrix(row, column) * factor;
        };
        auto exchange = [&](size_t other) {
            std::swap_ranges(&matrix(row, 0), &matrix(row, 0) + side, &matrix(other, 0));
        };
        if (step.kind == Kind::ZZ) {
            scale(!(row & a) == !(row & b) ? even : conj(even));
        } else if (step.kind == Kind::SWAP) {
            if ((row & (a | b)) == a) exchange(row ^ a ^ b);
        } else if ((row & (a | b | c)) == (a | b | c)) {
            step.kind == Kind::CCZ ? scale({-1, 0}) : exchange(row ^ c);
        }
    }
}

// An upper bound, which for a small matrix that is more than noise is within 2% of the operator norm.
double norm_bound(const Matrix& matrix) {
    double bound = std::sqrt(norm(matrix.entries));
    if (bound < 1e3 * NOISE || !(bound < FAR)) return bound;
    // The norm of M is the root of that of M*M, and the Frobenius norm is nearer the truth each time.
    Matrix power = matrix;
    double size = bound;
    for (double exponent = 0.5; exponent > 1e-2; exponent /= 2) {
        for (Complex& z : power.entries) z = z * (1 / size);
        apply_after(power, adjoint(power), count_up(power.wires));
        bound *= std::pow(size = std::sqrt(norm(power.entries)), exponent);
    }
    return bound;
}

// The multiple of a gate that is nearest to these entries, if they are a multiple of it by a positive number.
Spin nearest_spin(Complex top_left, Complex top_right, Complex bottom_left, Complex bottom_right) {
    return Spin{top_left + conj(bottom_right), bottom_left - conj(top_right)}.normalised();
}

// Writes a unitary as a permutation after one-qubit gates, and leaves in it what that misses.
Match factor(Matrix& matrix) {
    Match match;
    const size_t side = matrix.side();
    size_t peak = 0;
    for (size_t column = 1; column < side; ++column)
        if (norm(matrix(0, column)) > norm(matrix(0, peak))) peak = column;
    // In such a product, the corner through a large entry is a multiple of the gate, or else has rank 1.
    unsigned filled = 0;
    for (int slot = 0; slot < matrix.wires; ++slot) {
        const size_t left = peak & ~(size_t{1} << slot), right = peak | size_t{1} << slot;
        int place = 0;
        for (; place < matrix.wires; ++place) {
            const size_t row = size_t{1} << place;
            const Complex a = matrix(0, left), b = matrix(0, right), c = matrix(row, left),
                          d = matrix(row, right);
            const Complex determinant = a * d - b * c;
            const double size = length(determinant);
            if (filled & row || !(size > 0.4 * (norm(a) + norm(b) + norm(c) + norm(d)))) continue;
            // Either root of the determinant will do, so take the one that is computed well.
            const Complex root = determinant.re > 0 ? determinant + Complex{size, 0}
                                                    : (determinant - Complex{size, 0}) * Complex{0, 1};
            const Complex back = conj(root);
            match.spins[slot] = nearest_spin(a * back, b * back, c * back, d * back);
            break;
        }
        if (place == matrix.wires) return match;
        filled |= 1u << (match.places[slot] = place);
    }
    std::array<uint8_t, 1 << MAX_WINDOW_WIRES> row_of;
    row_of[0] = 0;
    for (size_t column = 1; column < side; ++column)
        row_of[column] = row_of[column & (column - 1)] | 1u << match.places[std::countr_zero(column)];
    for (int slot = 0; slot < matrix.wires; ++slot)
        turn(matrix, match.places[slot], match.spins[slot].inverse());

    Complex trace;
    for (size_t column = 0; column < side; ++column) trace += matrix(row_of[column], column);
    if (!(length(trace) > 0.5 * side)) return match;
    const Complex unit = trace * (1 / length(trace));
    auto shift_diagonal = [&](double sign) {
        for (size_t column = 0; column < side; ++column) matrix(row_of[column], column) += unit * sign;
    };
    shift_diagonal(-1);
    if (norm(matrix.entries) > NOISE * NOISE) {
        // One corner is a biased guess where something was rounded. Partial traces give the best gates.
        shift_diagonal(1);
        for (int slot = 0; slot < matrix.wires; ++slot) {
            Complex sums[2][2];
            for (size_t column = 0; column < side; ++column)
                for (size_t change : {0, 1})
                    sums[(column >> slot & 1) ^ change][column >> slot & 1] +=
                        matrix(row_of[column ^ change << slot], column) * conj(unit);
            const Spin rest = nearest_spin(sums[0][0], sums[0][1], sums[1][0], sums[1][1]);
            turn(matrix, match.places[slot], rest.inverse());
            match.spins[slot] = match.spins[slot] * rest;
        }
        shift_diagonal(-1);
    }
    match.phase = angle_of(unit), match.distance = norm_bound(matrix);
    return match;
}

// The state that a slot is nearest to in the columns where `zeros` are 0, and the distance from it.
std::pair<Spin, double> state_of(const Matrix& matrix, int slot, size_t zeros) {
    auto for_each_pair = [&](auto visit) {
        for (size_t row = 0; row < matrix.side(); ++row)
            for (size_t column = 0; !(row >> slot & 1) && column < matrix.side(); ++column)
                if (!(column & zeros))
                    visit(Spin{matrix(row, column), matrix(row | size_t{1} << slot, column)});
    };
    Spin state{{}, {}};
    for_each_pair([&](const Spin& pair) {
        if (norm(pair.up) + norm(pair.down) > norm(state.up) + norm(state.down)) state = pair;
    });
    state = state.normalised();
    double outside = 0;
    for_each_pair([&](const Spin& pair) { outside += norm((state.inverse() * pair).down); });
    return {state, std::sqrt(outside)};
}

// The bits of `value`, moved to the places of the ones of `mask`.
size_t spread(size_t value, size_t mask) {
    size_t result = 0;
    for (; mask; mask &= mask - 1, value >>= 1) result |= (value & 1) << std::countr_zero(mask);
    return result;
}

int nth_slot(size_t mask, int n) { return std::countr_zero(spread(size_t{1} << n, mask)); }

}  // namespace

// One ZZ on each side, which is most windows. Upright residuals pass it, and can only change its sign.
Match Window::match_single_pair() const {
    Match match;
    if (size != 2 || before.size() != 1 || after.size() != 1 || before[0].kind != Kind::ZZ ||
        after[0].kind != Kind::ZZ || residuals[0].tilt() + residuals[1].tilt() > NEAR)
        return match;
    const double excess =
        after[0].angle - (residuals[0].flips() == residuals[1].flips() ? before[0].angle : -before[0].angle);
    const double half_turns = std::nearbyint(excess / HALF_TURN), rest = excess - half_turns * HALF_TURN;
    if (std::abs(rest) > NEAR || std::abs(half_turns) > 64) return match;
    match.distance = std::abs(rest) / 2, match.phase = half_turns * QUARTER_TURN;
    for (int slot : {0, 1}) {
        Spin& spin = match.spins[match.places[slot] = slot] = residuals[slot].upright();
        match.distance += distance(spin, residuals[slot]);
        if (half_turns != 0) spin = Spin::about_z(half_turns * HALF_TURN) * spin;
    }
    return match;
}

void Window::multiply_out() {
    reset(product, size, 1);
    for (auto step = before.rbegin(); step != before.rend(); ++step) apply(product, *step, true);
    for (int slot = 0; slot < size; ++slot) turn(product, slot, residuals[slot]);
    for (const Step& step : after) apply(product, step, false);
}

void Window::run(Matrix& matrix, unsigned prepared, bool later) const {
    reset(matrix, size, 1);
    for (int slot = 0; slot < size; ++slot) {
        if (prepared >> slot & 1) turn(matrix, slot, states[slot]);
        if (later) turn(matrix, slot, residuals[slot]);
    }
    for (const Step& step : later ? after : before) apply(matrix, step, false);
}

Match Window::match() {
    if (Match quick = match_single_pair(); quick.distance != NO_MATCH) return quick;
    multiply_out();
    return factor(product);
}

Match Window::match_given(unsigned relied_on) {
    const int count = std::popcount(relied_on);
    const size_t all = (size_t{1} << size) - 1;
    size_t settled[2] = {};
    BySlot<Spin> ends[2];
    double outside = 0;
    for (int side : {0, 1}) {
        Matrix& matrix = side ? second : first;
        run(matrix, relied_on, side);
        for (int slot = 0; slot < size; ++slot)
            if (const auto [state, leak] = state_of(matrix, slot, relied_on); leak < NEAR) {
                settled[side] |= size_t{1} << slot, ends[side][slot] = state, outside += leak;
                turn(matrix, slot, state.inverse());
            }
        if (std::popcount(settled[side]) != count) return {};
    }
    // What is left on each side is a unitary on the other slots.
    reset(product, size - count, 0);
    for (size_t row = 0; row < product.side(); ++row)
        for (size_t column = 0; column < product.side(); ++column) {
            const size_t later = spread(row, all ^ settled[1]), earlier = spread(column, all ^ settled[0]);
            for (size_t input = 0; input <= all; ++input)
                if (!(input & relied_on))
                    product(row, column) += second(later, input) * conj(first(earlier, input));
        }
    const Match inner = factor(product);
    if (inner.distance == NO_MATCH) return inner;
    Match match;
    match.distance = inner.distance + outside, match.phase = inner.phase;
    for (int n = 0; n < size - count; ++n) {
        const int slot = nth_slot(all ^ settled[0], n);
        match.places[slot] = nth_slot(all ^ settled[1], inner.places[n]), match.spins[slot] = inner.spins[n];
    }
    for (int n = 0; n < count; ++n) {
        const int slot = nth_slot(settled[0], n), place = match.places[slot] = nth_slot(settled[1], n);
        match.spins[slot] = ends[1][place] * ends[0][slot].inverse();
    }
    return match;
}

Match Window::match_with_phases(PhaseTable& table) {
    Match match;
    if (size > 3) return match;
    multiply_out();
    for (int slot = 0; slot < size; ++slot) {
        match.places[slot] = slot, match.spins[slot] = state_of(product, slot, product.side() - 1).first;
        turn(product, slot, match.spins[slot].inverse());
    }
    for (int slot = 0; slot < size; ++slot) {
        const Spin rest = Spin::about_z(angle_of(product(1 << slot, 1 << slot) * conj(product(0, 0))));
        turn(product, slot, rest.inverse());
        match.spins[slot] = match.spins[slot] * rest;
    }
    match.phase = angle_of(product(0, 0)), table = {};
    for (size_t state = 0; state < product.side(); ++state) {
        const double angle = angle_of(product(state, state));
        table[state] = angle - match.phase, product(state, state) += polar(-1, angle);
    }
    match.distance = norm_bound(product);
    return match;
}

double Window::advance_known() {
    run(first, known, false);
    const unsigned entered = known;
    double rounded = 0;
    known = 0;
    for (int slot = 0; slot < size; ++slot)
        if (const auto [state, leak] = state_of(first, slot, entered); leak < NEAR / 4)
            known |= 1u << slot, states[slot] = state, rounded += 2 * leak;
    return rounded;
}
