#include "verify/rotations.hpp"

#include <numbers>

namespace {

constexpr double QUARTER = std::numbers::pi / 2;
constexpr double SMALL_ANGLE = 1.3e-4;  // Just above what level 3 drops.
constexpr double NOISE_ANGLE = 1e-6;    // The last digits of a file's angles.

int quarter_turns(double angle) { return int(std::fmod(std::round(angle / QUARTER), 8)) & 7; }
double past_quarter(double angle) { return angle - std::round(angle / QUARTER) * QUARTER; }

// A product of rotations about X, Y and Z with its sign, as the first column of its matrix.
struct Spinor {
    Complex up{1, 0}, down;

    void turn(int axis, double angle) {
        const double c = std::cos(angle / 2), s = std::sin(angle / 2);
        const Complex off = axis == 0 ? Complex{0, -s} : Complex{axis == 1 ? s : 0, 0},
                      on{c, axis == 2 ? -s : 0};
        *this = {on * up - conj(off) * down, off * up + conj(on) * down};
    }
};

// A rotation of the Bloch sphere, row by row.
struct Sphere {
    double rows[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

    // Multiplies on the right by the inverse of a rotation.
    void undo(int axis, double angle) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        const double c = std::cos(angle), s = std::sin(angle);
        for (auto& row : rows) {
            double old = row[u];
            row[u] = c * old - s * row[v], row[v] = s * old + c * row[v];
        }
    }

    // Undoes the rotation about `axis` that brings a row nearest to `target`, and gives its angle.
    double align(int row, int axis, int target) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        double angle = (target == u ? 0 : QUARTER) - std::atan2(rows[row][v], rows[row][u]);
        undo(axis, angle);
        return angle;
    }
};

}  // namespace

void conjugate(Pauli& pauli, const Pauli& axis, int turns) {
    if (!(turns &= 3) || pauli.commutes(axis)) return;
    if (turns != 2) pauli *= axis;
    pauli.phase = (pauli.phase + 4 - turns) & 3;
}

RotationForm::RotationForm(int width, bool phased, Budget& budget)
    : phased(phased), zero((width + 63) / 64), budget(budget), small(NOISE_ANGLE) {
    budget.spend(width * (100 + width / 16.0));
    x.assign(width, Pauli(width)), z = x;
    for (int wire = 0; wire < width; ++wire)
        x[wire].words[wire / 64].x = z[wire].words[wire / 64].z = uint64_t{1} << wire % 64;
}

void RotationForm::append(const Gate& gate) {
    budget.spend(100);
    const int a = int(gate.wire[0]), b = int(gate.wire[1]), c = int(gate.wire[2]);
    auto cx = [&](int control, int target) {
        note_entangler(z[control], x[target]);
        x[control] *= x[target], z[target] *= z[control];
    };
    switch (gate.kind()) {
        case U:
            phase += (gate.phi + gate.lambda) / 2;
            return turn(a, false, gate.lambda), turn(a, true, gate.theta), turn(a, false, gate.phi);
        case CX:
            return cx(a, b);
        case CZ:
            note_entangler(z[a], z[b]), x[a] *= z[b], x[b] *= z[a];
            return;
        case SWAP:
            return cx(a, b), cx(b, a), cx(a, b);
        case CCX:
            return toffoli(a, b, c);
    }
}

void RotationForm::append(const Rotation& rotation) { push(before_clifford(rotation.axis), rotation.angle); }

Pauli RotationForm::before_clifford(const Pauli& pauli) const {
    const int width = int(x.size());
    budget.spend(4.0 * width);
    Pauli result(width);
    result.phase = pauli.phase;
    for (int wire = 0; wire < width; ++wire) {
        if (pauli.has_x(wire)) result *= x[wire];
        if (pauli.has_z(wire)) result *= z[wire];
    }
    return result;
}

void RotationForm::note(const Pauli& axis, int quarters) {
    if (phased && quarters) clifford.push_back({axis, quarters});
}

// The gate that flips the sign where both Paulis are -1.
void RotationForm::note_entangler(const Pauli& first, const Pauli& second) {
    if (!phased) return;
    note(first, 1), note(second, 1), note(first, 7);
    clifford.back().axis *= second;
    phase += QUARTER / 2;
}

void RotationForm::yield_small_angles() { small = SMALL_ANGLE; }

void RotationForm::drop_small_angles() {
    for (const Rotation& rotation : rotations) lost += is_small(rotation) * std::abs(rotation.angle) / 2;
    std::erase_if(rotations, [&](const Rotation& rotation) { return is_small(rotation); });
}

void RotationForm::drop(size_t index) {
    lost += std::abs(rotations[index].angle) / 2;
    rotations.erase(rotations.begin() + index);
}

void RotationForm::turn(int wire, bool about_y, double angle) {
    if (angle == 0) return;
    Pauli axis = about_y ? x[wire] : z[wire];
    if (about_y) axis *= z[wire], axis.phase = (axis.phase + 1) & 3;
    note(axis, quarter_turns(angle));
    conjugate(x[wire], axis, quarter_turns(angle));
    conjugate(z[wire], axis, quarter_turns(angle));
    if (std::abs(past_quarter(angle)) > 1e-13) push(std::move(axis), past_quarter(angle));
}

void RotationForm::toffoli(int first, int second, int target) {
    phase += QUARTER / 4;
    for (unsigned subset = 1; subset < 8; ++subset) {
        Pauli axis(int(x.size()));
        if (subset & 1) axis *= z[first];
        if (subset & 2) axis *= z[second];
        if (subset & 4) axis *= x[target];
        push(std::move(axis), std::popcount(subset) % 2 ? QUARTER / 2 : -QUARTER / 2);
    }
}

void RotationForm::push(Pauli axis, double angle) {
    rotations.push_back({std::move(axis), angle});
    settle(rotations.size() - 1);
}

// A rotation that commutes back to the start, and there meets only zero wires, adds only a phase.
bool RotationForm::drop_if_idle(size_t index) {
    const Pauli& axis = rotations[index].axis;
    for (size_t i = 0; i < zero.size(); ++i)
        if (axis.words[i].x || axis.words[i].z & ~zero[i]) return false;
    budget.spend(3.0 * index);
    auto passes = [&](const Rotation& earlier) { return earlier.axis.commutes(axis); };
    if (!std::all_of(rotations.begin(), rotations.begin() + index, passes)) return false;
    phase += (axis.phase - 1) * rotations[index].angle / 2;
    rotations.erase(rotations.begin() + index);
    return true;
}

void RotationForm::assume_zero(Mask wires) {
    zero = std::move(wires);
    for (size_t index = 0; index < rotations.size();)
        if (!drop_if_idle(index)) ++index;
}

// Moves a rotation's whole quarter turns into the Clifford. If next to nothing is left, removes it.
bool RotationForm::shed_clifford(size_t index) {
    Rotation& rotation = rotations[index];
    const bool beyond = std::abs(rotation.angle) > QUARTER / 2 + 1e-9;
    if (const int turns = beyond ? quarter_turns(rotation.angle) : 0; beyond) {
        budget.spend(6.0 * (2 * x.size() + rotations.size() - index));
        rotation.angle = past_quarter(rotation.angle);
        note(rotation.axis, turns);
        for (size_t later = index + 1; later < rotations.size(); ++later)
            conjugate(rotations[later].axis, rotation.axis, turns);
        for (auto* side : {&x, &z})
            for (Pauli& row : *side) conjugate(row, rotation.axis, turns);
    }
    if (std::abs(rotation.angle) > NOISE_ANGLE) return false;
    return drop(index), true;
}

// A small rotation joins an earlier one if it can. Passing another small one costs next to nothing.
void RotationForm::settle_small(size_t index) {
    const Rotation& moving = rotations[index];
    double passed = 0;
    for (size_t earlier = index; std::abs(moving.angle) > 1e-12 && earlier-- > 0;) {
        Rotation& other = rotations[earlier];
        budget.spend(2 + other.axis.words.size());
        if (!other.axis.commutes(moving.axis)) {
            if (!is_small(other)) break;
            passed += std::abs(other.angle * moving.angle) / 2;
        }
        if (other.axis.words != moving.axis.words) continue;
        other.angle += other.axis.phase == moving.axis.phase ? moving.angle : -moving.angle;
        lost += passed;
        rotations.erase(rotations.begin() + index);
        shed_clifford(earlier);
        return;
    }
    shed_clifford(index);
}

// Merges a rotation with every earlier one about its axis that it can commute back to.
void RotationForm::settle(size_t index) {
    budget.spend(100);
    if (drop_if_idle(index)) return;
    rotations[index].angle *= rotations[index].axis.take_sign();
    if (is_small(rotations[index])) return settle_small(index);
    if (shed_clifford(index)) return;
    for (size_t earlier = index; earlier-- > 0;) {
        Rotation& other = rotations[earlier];
        budget.spend(2 + other.axis.words.size());
        if (!other.axis.commutes(rotations[index].axis)) {
            if (is_small(rotations[index])) return;
            if (!is_small(other)) return merge_euler(earlier, index);
            drop(earlier), --index;
            continue;
        }
        if (other.axis.words != rotations[index].axis.words) continue;
        rotations[index].angle += other.angle * other.axis.take_sign();
        rotations.erase(rotations.begin() + earlier);
        if (shed_clifford(--index)) return;
    }
}

// Two anticommuting axes and their product act as the X, Y and Z of one qubit. Rewrites a run of rotations
// about these three with fewer, if it can: this sees through a one-qubit gate given by other Euler angles.
void RotationForm::merge_euler(size_t blocker, size_t index) {
    rotations[blocker].angle *= rotations[blocker].axis.take_sign();
    std::array axes{rotations[index].axis, rotations[blocker].axis, rotations[index].axis};
    axes[2] *= axes[1], axes[2].phase = (axes[2].phase + 3) & 3;

    std::vector<size_t> run{index, blocker}, in_the_way;
    std::vector<std::pair<int, double>> factors{{0, rotations[index].angle}, {1, rotations[blocker].angle}};
    Sphere sphere;
    unsigned free = 0b111;  // The axes that commute with everything skipped so far.
    for (size_t earlier = blocker; free && earlier-- > 0;) {
        const Rotation& other = rotations[earlier];
        budget.spend(4 + 2 * other.axis.words.size());
        const bool with_first = other.axis.commutes(axes[0]), with_second = other.axis.commutes(axes[1]);
        if (with_first && with_second) continue;
        auto axis = std::ranges::find(axes, other.axis.words, &Pauli::words);
        if (axis == axes.end() || !(free >> (axis - axes.begin()) & 1)) {
            if (is_small(other))
                in_the_way.push_back(earlier);
            else
                free &= with_first ? 0b001 : with_second ? 0b010 : 0b100;
            continue;
        }
        factors.emplace_back(axis - axes.begin(),
                             axis->phase == other.axis.phase ? other.angle : -other.angle);
        run.push_back(earlier);
    }
    if (run.size() < 3) return;
    for (auto [axis, angle] : factors) sphere.undo(axis, -angle);

    // An entry of 1 means that one rotation is enough, and an entry of 0 that two are.
    auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
    const double* entries = &sphere.rows[0][0];
    const auto [least, most] = std::minmax_element(entries, entries + 9, by_size);
    const double tilt = std::max(0.0, 1 - *most * *most);
    const bool single = tilt < small * small;
    const int chosen = int((single ? most : least) - entries), last = chosen / 3, first = chosen % 3;
    const int middle = last == first ? (first + 1) % 3 : 3 - last - first;
    std::vector<Rotation> shorter;
    if (!single) shorter.push_back({axes[first], sphere.align(last, first, 3 - first - middle)});
    shorter.push_back({axes[middle], sphere.align(last, middle, last)});
    shorter.push_back({axes[last], sphere.align(middle, last, middle)});
    auto needed = [&](const Rotation& rotation) { return std::abs(past_quarter(rotation.angle)) > small; };
    if (size_t(std::ranges::count_if(shorter, needed)) >= run.size()) return;

    Spinor rest;
    for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor)
        rest.turn(factor->first, factor->second);
    for (auto part = shorter.rbegin(); part != shorter.rend(); ++part)
        rest.turn(int(std::ranges::find(axes, part->axis.words, &Pauli::words) - axes.begin()), -part->angle);
    phase += rest.up.re < 0 ? 2 * QUARTER : 0;
    lost += std::sqrt(norm(rest.down) + rest.up.im * rest.up.im);
    for (size_t position : in_the_way) {
        if (position < run.back()) break;
        lost += std::abs(rotations[position].angle) / 2;
        run.insert(std::ranges::lower_bound(run, position, std::greater{}), position);
    }
    for (size_t position : run) rotations.erase(rotations.begin() + position);
    const size_t place = blocker - (run.size() - 2), after = rotations.size() - place;
    rotations.insert(rotations.begin() + place, shorter.begin(), shorter.end());
    for (size_t left = shorter.size(); left > 0; --left) settle(rotations.size() - after - left);
}
