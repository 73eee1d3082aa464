// Compares two circuits that have the same Pauli rotations between other Cliffords.
//
// Both are undone from their ends, so that whatever relies on a zero input is met last. The earlier circuit
// becomes a list of rotations and fences, with every axis as it is at the end, and then a Clifford. Each
// rotation and fence of the later circuit must then cancel one that can come to the front of that list.
#include <list>
#include <unordered_set>

#include "verify/link.hpp"
#include "verify/stabilisers.hpp"

namespace {

constexpr double NOISE_ANGLE = 2e-7;  // One up to this size is dropped at once, and charged.
constexpr double SMALL_ANGLE = 2e-4;  // One up to this size gives way, and is charged.
constexpr double NEAR_UPRIGHT = 2e-7;

// A rotation about its one axis, or a fence that acts only through its axes.
struct Element {
    std::vector<Pauli> axes;
    double angle = 0;
    const Fence* fence = nullptr;

    bool is_small() const { return !fence && std::abs(angle) <= SMALL_ANGLE; }
    bool commutes(const Element& other) const {
        for (const Pauli& own : axes)
            for (const Pauli& axis : other.axes)
                if (!own.commutes(axis)) return false;
        return !fence || !other.fence ||
               std::ranges::find_first_of(fence->bits, other.fence->bits) == fence->bits.end();
    }
    bool shares_axis(const Element& other) const { return !fence && axes[0].words == other.axes[0].words; }
};

bool are_equal(const Pauli& a, const Pauli& b) { return a.words == b.words && a.phase == b.phase; }

// Leaves what is beyond whole quarter turns, and gives their number.
int take_quarters(double& angle) {
    angle = std::remainder(angle, 8 * QUARTER_TURN);
    const double quarters = std::nearbyint(angle / QUARTER_TURN);
    angle -= quarters * QUARTER_TURN;
    return int(quarters) & 7;
}

// The Clifford C that has been undone so far. Each wire keeps C^-1 X C and C^-1 Z C.
class Frame {
public:
    std::vector<Pauli> x, z;
    Wires index_of;  // The qubits as they end, and then the other wires that are used.
    double phase = 0, lost = 0;
    std::function<void(const Pauli&, int)> on_turn;  // Told of each factor of C, if the phase is wanted.
    std::function<void(Element)> on_element;

    // `spare_ends` are numbered next after the qubits.
    Frame(const Listing& listing, const Wires& spare_ends, int width, Budget& budget)
        : x(width, Pauli(width)), z(x), index_of(listing.width, -1), listing(listing), budget(budget) {
        for (int row = 0; row < width; ++row)
            x[row].words[row / 64].x = z[row].words[row / 64].z = uint64_t{1} << row % 64;
        int next = 0;
        for (const Wires& wires : {listing.ends, spare_ends, listing.starts, listing.spares_used()})
            for (int wire : wires)
                if (index_of[wire] < 0) index_of[wire] = next++;
    }

    void undo_all() {
        for (auto operation = listing.operations.rbegin(); operation != listing.operations.rend();
             ++operation)
            budget.spend(100), undo(*operation);
    }

    // Takes whole quarter turns, about an axis as it is at the end, out of a rotation and into C.
    void absorb(const Pauli& axis, int quarters) {
        if (!quarters) return;
        budget.spend(4.0 * x.size() * axis.words.size());
        note(axis, quarters);
        for (auto* rows : {&x, &z})
            for (Pauli& row : *rows) conjugate(row, axis, quarters);
    }

private:
    const Listing& listing;
    Budget& budget;
    Pauli axis{0};

    void note(const Pauli& about, int quarters) {
        if (on_turn && quarters) on_turn(about, quarters);
    }

    // About `axis`, which is a product of the rows of `wires`.
    void rotate(std::initializer_list<int> wires, double angle) {
        const int quarters = take_quarters(angle);
        note(axis, quarters);
        for (int wire : wires) conjugate(x[wire], axis, quarters), conjugate(z[wire], axis, quarters);
        if (std::abs(angle) > NOISE_ANGLE)
            on_element({{axis}, angle});
        else
            lost += std::abs(angle) / 2;
    }

    void undo_local(int wire, const Operation& operation) {
        Euler angles = operation.euler();
        // Near the poles the outer angles are arbitrary.
        if (const Spin spin = angles.spin(); spin.tilt() < NEAR_UPRIGHT)
            lost += distance(spin, spin.upright()), angles = Euler(spin.upright());
        if (angles.last != 0) axis = z[wire], rotate({wire}, -angles.last);
        if (angles.tilt != 0) {
            axis = x[wire], axis *= z[wire], axis.phase = (axis.phase + 1) & 3;
            rotate({wire}, -angles.tilt);
        }
        if (angles.first != 0) axis = z[wire], rotate({wire}, -angles.first);
    }

    // The gate that flips the sign where both Paulis are -1.
    void note_entangler(const Pauli& first, const Pauli& second) {
        if (!on_turn) return;
        axis = first, axis *= second;
        note(first, 1), note(second, 1), note(axis, 7);
        phase = std::remainder(phase + HALF_TURN / 4, 2 * HALF_TURN);
    }

    void cx(int control, int target) {
        note_entangler(z[control], x[target]);
        x[control] *= x[target], z[target] *= z[control];
    }

    void undo(const Operation& operation) {
        if (operation.kind == Kind::OTHER) {
            Element element{{}, 0, &listing.fence_of(operation)};
            for (int wire : element.fence->wires) {
                element.axes.push_back(z[index_of[wire]]);
                if (element.fence->role != Fence::MEASURE) element.axes.push_back(x[index_of[wire]]);
            }
            return on_element(std::move(element));
        }
        std::array<int, 3> wires{};
        for (int leg = 0; leg < operation.size(); ++leg) wires[leg] = index_of[operation.wires[leg]];
        const auto [a, b, c] = wires;
        if (operation.size() == 1) {
            undo_local(a, operation);
        } else if (operation.kind == Kind::CX) {
            cx(a, b);
        } else if (operation.kind == Kind::SWAP) {
            cx(a, b), cx(b, a), cx(a, b);
        } else if (operation.kind == Kind::CZ) {
            note_entangler(z[a], z[b]), x[a] *= z[b], x[b] *= z[a];
        } else if (operation.kind == Kind::ZZ) {
            axis = z[a], axis *= z[b], rotate({a, b}, -operation.values[0]);
        } else {
            phase += HALF_TURN / 8;
            for (unsigned subset = 1; subset < 8; ++subset) {
                axis = Pauli(int(x.size()));
                if (subset & 1) axis *= z[a];
                if (subset & 2) axis *= z[b];
                if (subset & 4) axis *= operation.kind == Kind::CCX ? x[c] : z[c];
                on_element({{axis}, std::popcount(subset) % 2 ? HALF_TURN / 4 : -HALF_TURN / 4});
            }
        }
    }
};

// Thrown where spare wires are taken for interchangeable, and turn out not to be.
struct SpareFlipped {};

// The wires that either circuit uses, and on which the earlier leaves no qubit.
Wires spare_ends_of(const Listing& before, const Listing& after) {
    Wires spares;
    for (const Wires& wires : {before.starts, before.spares_used(), after.spares_used()})
        for (int wire : wires)
            if (!std::ranges::count(before.ends, wire) && !std::ranges::count(spares, wire))
                spares.push_back(wire);
    return spares;
}

class RotationReplay {
    const Listing &before, &after;
    const Terms& terms;
    Budget& budget;
    const int qubits, width;
    const bool follows_spares;  // Then both circuits leave each on the same wire.
    Frame first, second;
    std::list<Element> left;
    std::unordered_set<uint64_t> listed_axes;  // By their hashes.
    std::vector<bool> is_zero;                 // By the earlier circuit's index, at its start.
    bool relies_on_spares = false;
    double lost = 0;
    std::vector<Counterparts> counterparts;

    // Spare wires end as |0>, so on them Z is 1 for as long as nothing flips them.
    void normalise(Element& element) {
        for (Pauli& axis : element.axes)
            for (size_t word = qubits / 64; !follows_spares && word < axis.words.size(); ++word) {
                const uint64_t spare =
                    word == size_t(qubits / 64) ? ~uint64_t{0} << qubits % 64 : ~uint64_t{0};
                if (axis.words[word].x & spare) throw SpareFlipped{};
                relies_on_spares |= bool(axis.words[word].z & spare);
                axis.words[word].z &= ~spare;
            }
        if (!element.fence) element.angle *= element.axes[0].take_sign();
    }

    bool passes(const Element& moving, const Element& other) {
        budget.spend(2.0 + moving.axes.size() * other.axes.size() * (width / 64 + 1));
        return moving.commutes(other);
    }

    // Whole quarter turns join a frame that the rotation commutes up to. Gives whether nothing is left.
    bool dissolves(Element& element, Frame& frame, int sign) {
        frame.absorb(element.axes[0], sign * take_quarters(element.angle) & 7);
        if (std::abs(element.angle) > NOISE_ANGLE) return false;
        return lost += std::abs(element.angle) / 2, true;
    }

    void append(Element element) {
        normalise(element);
        if (!element.fence) {
            uint64_t hash = 0;
            for (const auto& word : element.axes[0].words)
                hash = std::rotl((hash ^ word.x) * 0x9e3779b97f4a7c15, 29) * 0x9e3779b97f4a7c15 ^ word.z;
            const bool is_new = listed_axes.insert(hash).second;
            for (auto other = left.end(); !is_new && other != left.begin() && passes(element, *--other);) {
                if (!other->shares_axis(element)) continue;
                other->angle += element.angle;
                if (dissolves(*other, first, 1)) left.erase(other);
                return;
            }
        }
        left.push_back(std::move(element));
    }

    // Gives, for each wire of the later fence, the earlier one's wire with the same axes.
    static std::optional<Wires> same_fence(const Element& earlier, const Element& later) {
        const Fence &own = *earlier.fence, &other = *later.fence;
        if (std::min(own.role, 0) != std::min(other.role, 0) || own.wires.size() != other.wires.size() ||
            ((own.role < 0 || own.wires.empty()) && own.bits != other.bits))
            return std::nullopt;
        const size_t step = own.role == Fence::MEASURE ? 1 : 2;
        Wires wires;
        for (size_t at = 0; at < later.axes.size(); at += step) {
            size_t found = 0;
            while (found < earlier.axes.size() && !are_equal(earlier.axes[found], later.axes[at]))
                found += step;
            if (found == earlier.axes.size() ||
                !are_equal(earlier.axes[found + step - 1], later.axes[at + step - 1]))
                return std::nullopt;
            wires.push_back(own.wires[found / step]);
        }
        return wires;
    }

    void cancel(Element element) {
        normalise(element);
        element.angle = -element.angle;
        std::vector<std::list<Element>::iterator> in_the_way;
        auto clear_the_way = [&] {
            for (auto small : in_the_way) lost += std::abs(small->angle) / 2, left.erase(small);
            in_the_way.clear();
        };
        // Once a rotation has merged, what is left of it stands at that place.
        auto place = left.begin();
        for (auto other = left.begin(); other != left.end();) {
            if (element.fence && other->fence) {
                if (auto wires = same_fence(*other, element)) {
                    if (other->fence->role >= 0)
                        counterparts.push_back({other->fence->role, element.fence->role, *wires});
                    return clear_the_way(), void(left.erase(other));
                }
            } else if (!element.fence && other->shares_axis(element)) {
                clear_the_way();
                element.angle += other->angle;
                place = other = left.erase(other);
                if (dissolves(element, second, -1)) return;
                continue;
            }
            if (!passes(element, *other)) {
                if (!other->is_small()) break;
                in_the_way.push_back(other);
            }
            ++other;
        }
        if (element.fence) throw Mismatch{"an operation that is no gate has no counterpart"};
        left.insert(place, std::move(element));
    }

    // The sign with which a Pauli is a product of Z on the earlier circuit's zero inputs, or 0 if it is none.
    int value_at_zero(Pauli pauli) {
        budget.spend(4.0 * width * pauli.words.size());
        const Pauli given = pauli;
        for (int row = 0; row < width; ++row)
            if (is_zero[row] && !given.commutes(first.x[row])) pauli *= first.z[row];
        if (std::ranges::any_of(pauli.words, [](auto word) { return word.x || word.z; })) return 0;
        return pauli.phase == 0 ? 1 : pauli.phase == 2 ? -1 : 0;
    }

    // The rotations that are left may only add a phase, which this gives.
    double settle_left() {
        double phase = 0;
        for (const Element& element : left) {
            if (element.fence) throw Mismatch{"an operation that is no gate has no counterpart"};
            if (const int value = value_at_zero(element.axes[0]))
                phase -= value * element.angle / 2;
            else if (element.is_small())
                lost += std::abs(element.angle) / 2;
            else
                throw Mismatch{"a rotation by " + std::to_string(std::abs(element.angle)) + " is left over"};
        }
        return phase;
    }

    void compare_cliffords() {
        std::vector<bool> is_later_zero(width, true);
        auto require = [&](const Pauli& pauli) {
            if (value_at_zero(pauli) != 1) throw Mismatch{"the Cliffords around the rotations differ"};
        };
        for (int qubit = 0; qubit < qubits && !terms.from_zero; ++qubit) {
            const int a = first.index_of[before.starts[qubit]], b = second.index_of[after.starts[qubit]];
            is_later_zero[b] = false;
            require(Pauli(first.x[a]) *= second.x[b]), require(Pauli(first.z[a]) *= second.z[b]);
        }
        for (int row = 0; row < width; ++row) {
            if (is_later_zero[row]) require(second.z[row]);
            if (row < qubits || !relies_on_spares) continue;
            Pauli spare(width);
            spare.words[row / 64].z = uint64_t{1} << row % 64;
            require(spare);
        }
    }

public:
    RotationReplay(const Listing& before, const Listing& after, const Wires& spare_ends, int width,
                   const Terms& terms, Budget& budget)
        : before(before),
          after(after),
          terms(terms),
          budget(budget),
          qubits(int(before.starts.size())),
          width(width),
          follows_spares(!spare_ends.empty()),
          first(before, spare_ends, width, budget),
          second(after, spare_ends, width, budget),
          is_zero(width, true) {
        for (int wire : before.starts) is_zero[first.index_of[wire]] = terms.from_zero;
    }

    // With the frames C and F, the later circuit is the earlier one after C (what is left) F^-1.
    Replayed run() {
        std::vector<Turn> turns;
        PhasedState state(width, budget);
        if (terms.phased) {
            first.on_turn = [&](const Pauli& axis, int quarters) { turns.push_back({axis, quarters}); };
            second.on_turn = [&](const Pauli& axis, int quarters) { state.rotate(axis, 8 - quarters); };
        }
        first.on_element = [&](Element element) { append(std::move(element)); };
        second.on_element = [&](Element element) { cancel(std::move(element)); };
        first.undo_all(), second.undo_all();
        double phase = settle_left() + first.phase - second.phase + after.phase - before.phase;
        compare_cliffords();
        for (auto turn = turns.rbegin(); turn != turns.rend(); ++turn)
            state.rotate(turn->axis, turn->quarters);
        const auto of_cliffords = state.phase_if_zero();
        if (!of_cliffords) throw Mismatch{"the Cliffords around the rotations differ"};
        lost += first.lost + second.lost;
        if (!(lost <= terms.allowance)) throw Mismatch{"too much is rounded away"};
        return {"", lost, phase + *of_cliffords, std::move(counterparts)};
    }
};

}  // namespace

Replayed replay_rotations(const Listing& before, const Listing& after, const Terms& terms, Budget& budget) {
    if (before.starts.size() != after.starts.size())
        throw std::invalid_argument("it has another number of qubits");
    const int width =
        int(before.starts.size() + std::max(before.spares_used().size(), after.spares_used().size()));
    auto replay = [&](const Wires& spare_ends, int width) {
        budget.spend(20.0 * width * (width / 64 + 1));
        // The phase costs most of the time, so it is followed only once the rest is known to hold.
        Terms unphased = terms;
        unphased.phased = false;
        const Replayed replayed = RotationReplay(before, after, spare_ends, width, unphased, budget).run();
        return terms.phased ? RotationReplay(before, after, spare_ends, width, terms, budget).run()
                            : replayed;
    };
    try {
        try {
            return replay({}, width);
        } catch (const SpareFlipped&) {
            if (before.width != after.width || !std::ranges::is_permutation(before.ends, after.ends) ||
                before.starts != after.starts)
                throw Mismatch{"a rotation flips a spare wire"};
            const Wires spare_ends = spare_ends_of(before, after);
            return replay(spare_ends, int(before.ends.size() + spare_ends.size()));
        }
    } catch (const Mismatch& mismatch) {
        return {mismatch.cause};
    }
}
