#include "rotations.hpp"

#include <numbers>

namespace {

constexpr double QUARTER = std::numbers::pi / 2;
constexpr double SMALL_ANGLE = 1.2e-4;  // Just above what level 3 drops.

int quarter_turns(double angle) { return int(std::fmod(std::round(angle / QUARTER), 4)) & 3; }
double past_quarter(double angle) { return angle - std::round(angle / QUARTER) * QUARTER; }

uint64_t hash_of(const Pauli& pauli) {
    uint64_t hash = 0;
    for (const auto& word : pauli.words)
        for (uint64_t part : {word.x, word.z}) hash = (hash ^ part) * 0x9E3779B97F4A7C15, hash ^= hash >> 29;
    return hash;
}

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
    if (!turns || pauli.commutes(axis)) return;
    if (turns != 2) pauli *= axis;
    pauli.phase = (pauli.phase + 4 - turns) & 3;
}

RotationForm::RotationForm(int width, Budget& budget) : zero((width + 63) / 64), budget(budget) {
    budget.spend(width * (100 + width / 16.0));
    x.assign(width, Pauli(width)), z = x;
    for (int wire = 0; wire < width; ++wire)
        x[wire].words[wire / 64].x = z[wire].words[wire / 64].z = uint64_t{1} << wire % 64;
}

void RotationForm::append(const Gate& gate) {
    budget.spend(100);
    const int a = int(gate.wire[0]), b = int(gate.wire[1]), c = int(gate.wire[2]);
    auto cx = [&](int control, int target) { x[control] *= x[target], z[target] *= z[control]; };
    switch (gate.kind()) {
        case U: return turn(a, false, gate.lambda), turn(a, true, gate.theta), turn(a, false, gate.phi);
        case CX: return cx(a, b);
        case CZ: x[a] *= z[b], x[b] *= z[a]; return;
        case SWAP: return std::swap(x[a], x[b]), std::swap(z[a], z[b]);
        case CCX: return toffoli(a, b, c);
        case CSWAP: return cx(c, b), toffoli(a, b, c), cx(c, b);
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

double RotationForm::lost_amplitude() const {
    double total = rounded;
    for (const auto& [axis, angle] : dropped) total += angle * angle / 4;
    return std::sqrt(total);
}

void RotationForm::turn(int wire, bool about_y, double angle) {
    if (angle == 0) return;
    Pauli axis = about_y ? x[wire] : z[wire];
    if (about_y) axis *= z[wire], axis.phase = (axis.phase + 1) & 3;
    conjugate(x[wire], axis, quarter_turns(angle));
    conjugate(z[wire], axis, quarter_turns(angle));
    if (std::abs(past_quarter(angle)) > 1e-13) push(std::move(axis), past_quarter(angle));
}

void RotationForm::toffoli(int first, int second, int target) {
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

// Whether a rotation commutes back to the start and there meets only zero wires, so that it adds only a phase.
bool RotationForm::is_idle(size_t index) const {
    const Pauli& axis = rotations[index].axis;
    for (size_t i = 0; i < zero.size(); ++i)
        if (axis.words[i].x || axis.words[i].z & ~zero[i]) return false;
    budget.spend(3.0 * index);
    auto passes = [&](const Rotation& earlier) { return earlier.axis.commutes(axis); };
    return std::all_of(rotations.begin(), rotations.begin() + index, passes);
}

void RotationForm::assume_zero(Mask wires) {
    zero = std::move(wires);
    for (size_t index = 0; index < rotations.size();)
        if (is_idle(index)) rotations.erase(rotations.begin() + index);
        else ++index;
}

// Moves a rotation's whole quarter turns into the Clifford. If next to nothing is left, removes it.
bool RotationForm::shed_clifford(size_t index) {
    Rotation& rotation = rotations[index];
    const bool beyond = std::abs(rotation.angle) > QUARTER / 2 + 1e-9;
    if (const int turns = beyond ? quarter_turns(rotation.angle) : 0; beyond) {
        budget.spend(6.0 * (2 * x.size() + rotations.size() - index));
        rotation.angle = past_quarter(rotation.angle);
        for (size_t later = index + 1; later < rotations.size(); ++later)
            conjugate(rotations[later].axis, rotation.axis, turns);
        for (auto* side : {&x, &z})
            for (Pauli& row : *side) conjugate(row, rotation.axis, turns);
    }
    if (std::abs(rotation.angle) > SMALL_ANGLE) return false;
    if (std::abs(rotation.angle) > 1e-12) dropped[hash_of(rotation.axis)] += std::abs(rotation.angle);
    rotations.erase(rotations.begin() + index);
    return true;
}

// A tiny rotation joins an earlier one if it can. Otherwise it is dropped, so that it blocks nothing.
void RotationForm::settle_small(size_t index) {
    const Rotation& small = rotations[index];
    for (size_t earlier = index; std::abs(small.angle) > 1e-12 && earlier-- > 0;) {
        Rotation& other = rotations[earlier];
        budget.spend(2 + other.axis.words.size());
        if (!other.axis.commutes(small.axis)) break;
        if (other.axis.words != small.axis.words) continue;
        other.angle += other.axis.phase == small.axis.phase ? small.angle : -small.angle;
        rotations.erase(rotations.begin() + index);
        shed_clifford(earlier);
        return;
    }
    shed_clifford(index);
}

// Merges a rotation with every earlier one about its axis that it can commute back to.
void RotationForm::settle(size_t index) {
    budget.spend(100);
    if (is_idle(index)) return void(rotations.erase(rotations.begin() + index));
    rotations[index].angle *= rotations[index].axis.take_sign();
    if (std::abs(rotations[index].angle) <= SMALL_ANGLE) return settle_small(index);
    if (shed_clifford(index)) return;
    for (size_t earlier = index; earlier-- > 0;) {
        Rotation& other = rotations[earlier];
        budget.spend(2 + other.axis.words.size());
        if (!other.axis.commutes(rotations[index].axis)) return merge_euler(earlier, index);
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

    std::vector<size_t> run{index, blocker};
    Sphere sphere;
    sphere.undo(0, -rotations[index].angle), sphere.undo(1, -rotations[blocker].angle);
    unsigned free = 0b111;  // The axes that commute with everything skipped so far.
    for (size_t earlier = blocker; free && earlier-- > 0;) {
        const Rotation& other = rotations[earlier];
        budget.spend(4 + 2 * other.axis.words.size());
        const bool with_first = other.axis.commutes(axes[0]), with_second = other.axis.commutes(axes[1]);
        if (with_first && with_second) continue;
        auto axis = std::ranges::find(axes, other.axis.words, &Pauli::words);
        if (axis == axes.end() || !(free >> (axis - axes.begin()) & 1)) {
            free &= with_first ? 0b001 : with_second ? 0b010 : 0b100;
            continue;
        }
        sphere.undo(int(axis - axes.begin()), axis->phase == other.axis.phase ? -other.angle : other.angle);
        run.push_back(earlier);
    }
    if (run.size() < 3) return;

    // An entry of 1 means that one rotation is enough, and an entry of 0 that two are.
    auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
    const double* entries = &sphere.rows[0][0];
    const auto [least, most] = std::minmax_element(entries, entries + 9, by_size);
    const double tilt = std::max(0.0, 1 - *most * *most);
    const bool single = tilt < SMALL_ANGLE * SMALL_ANGLE;
    const int chosen = int((single ? most : least) - entries), last = chosen / 3, first = chosen % 3;
    const int middle = last == first ? (first + 1) % 3 : 3 - last - first;
    std::vector<Rotation> shorter;
    if (!single) shorter.push_back({axes[first], sphere.align(last, first, 3 - first - middle)});
    shorter.push_back({axes[middle], sphere.align(last, middle, last)});
    shorter.push_back({axes[last], sphere.align(middle, last, middle)});
    auto needed = [](const Rotation& rotation) { return std::abs(past_quarter(rotation.angle)) > SMALL_ANGLE; };
    if (size_t(std::ranges::count_if(shorter, needed)) >= run.size()) return;

    if (single) rounded += tilt / 4;
    for (size_t position : run) rotations.erase(rotations.begin() + position);
    const size_t place = blocker - (run.size() - 2), after = rotations.size() - place;
    rotations.insert(rotations.begin() + place, shorter.begin(), shorter.end());
    for (size_t left = shorter.size(); left > 0; --left) settle(rotations.size() - after - left);
}
