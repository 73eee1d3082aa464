// Replays two circuits window by window. Throughout, what has been taken of the later circuit makes the same
// state as what has been taken of the earlier, followed by one gate on each wire and a renaming of the wires.
#include <bit>

#include "verify/strands.hpp"
#include "verify/stray_phases.hpp"

namespace {

constexpr double EXACT = 1e-9, NEAR = 1e-6, ROUNDED = 1e-4;

// On a wire in a known state, a turn about that state is free. It is either followed like any other
// difference, as suits a pass that knew nothing of the state, or dropped, as suits one that did.
enum class FreeTurns { FOLLOWED, DROPPED };

// By the earlier circuit's wire.
struct Line {
    int partner;
    Spin residual{}, state{};
    bool known = false;
};

// Knots by rising window, and then in the order of the listing.
std::vector<std::pair<int, int>> queue_of(const Strands& strands, const std::vector<int>& numbers) {
    std::vector<std::pair<int, int>> queue;
    queue.reserve(strands.knots.size());
    for (const Knot& knot : strands.knots) queue.emplace_back(numbers.at(knot.operation), int(queue.size()));
    if (!std::ranges::is_sorted(queue)) std::ranges::sort(queue);
    if (!queue.empty() && queue[0].first < 0) throw Mismatch{"an operation is in no window"};
    return queue;
}

class Replay {
    const Change change;
    const Terms& terms;
    const FreeTurns free_turns;
    Budget& budget;
    Wires owners;  // For each wire of the later circuit, its line.
    std::vector<Line> lines;
    std::array<Strands, 2> sides;
    const bool uses_states;

    Window window;
    BySlot<int> line_in;
    unsigned begun[2] = {};           // The slots on which each side has a step.
    const Knot* lone_knot = nullptr;  // The earlier side's, if it is all of that side and overtook nothing.
    std::vector<Stray> strays;

    void charge(double distance, const char* cause) {
        if (!((result.lost += distance) + sides[0].lost + sides[1].lost <= terms.allowance))
            throw Mismatch{cause};
    }

    void shift_phase(double angle) {
        if (std::abs(result.phase += angle) > 1e3) result.phase = std::remainder(result.phase, 2 * HALF_TURN);
    }

    int line_of(int side, int wire) const { return side ? owners[wire] : wire; }

    void absorb(int side, int wire, const Spin& spin) {
        Line& line = lines[line_of(side, wire)];
        line.residual = side ? spin * line.residual : line.residual * spin.inverse();
        if (!side && line.known) line.state = spin * line.state;
    }

    int slot_of(int line) {
        for (int slot = 0; slot < window.size; ++slot)
            if (line_in[slot] == line) return slot;
        if (window.size == MAX_WINDOW_WIRES) throw Mismatch{"it is on too many wires"};
        return line_in[window.size] = line, window.size++;
    }

    void take_gate(int side, const Knot& knot) {
        auto& steps = side ? window.after : window.before;
        Step step{knot.kind, {}, knot.angle};
        unsigned flipped = 0;
        bool is_lone = steps.empty();
        for (int leg = 0; leg < knot.legs; ++leg) {
            const Taken taken = sides[side].take(knot, leg);
            const int slot = step.slots[leg] = slot_of(line_of(side, taken.wire));
            if (begun[side] >> slot & 1)
                steps.push_back({Kind::LOCAL, {slot}, 0, taken.lead});
            else
                absorb(side, taken.wire, taken.lead);
            begun[side] |= 1u << slot, flipped |= unsigned(taken.flipped) << slot, is_lone &= !taken.pulled;
        }
        if (!side) lone_knot = is_lone ? &knot : nullptr;
        if (knot.kind == Kind::ZZ) step.angle *= std::popcount(flipped) == 1 ? -1 : 1, flipped = 0;
        auto flip = [&](const Spin& spin) {
            for (unsigned rest = flipped; rest; rest &= rest - 1)
                steps.push_back({Kind::LOCAL, {std::countr_zero(rest)}, 0, spin});
        };
        flip(Spin::flip()), steps.push_back(step), flip(Spin::flip().inverse());
    }

    // Replaces a known line's residual by the plainest upright one that does the same to its state.
    void drop_free_turn(Line& line) {
        if (!line.known) return;
        const Spin target = line.residual * line.state;
        for (const Spin& start : {Spin{}, Spin::flip()}) {
            const Spin from = start * line.state;
            const double angle = angle_of(target.down * conj(target.up) * from.up * conj(from.down));
            for (const Spin& plain : {start, Spin::about_z(angle) * start}) {
                const Spin overlap = (plain * line.state).inverse() * target;
                if (length(overlap.down) > NEAR) continue;
                charge(length(overlap.down), "a qubit is in another state");
                line.residual = plain, shift_phase(angle_of(overlap.up));
                return;
            }
        }
    }

    // Lines in known states are interchangeable.
    void pair_up(int wire, int partner) {
        Line &line = lines[wire], &other = lines[owners[partner]];
        if (line.partner == partner || !line.known || !other.known) return;
        const Spin first = line.residual * line.state, second = other.residual * other.state;
        std::swap(owners[line.partner], owners[partner]), std::swap(line.partner, other.partner);
        line.residual = second * line.state.inverse(), other.residual = first * other.state.inverse();
    }

    void require_identity(Line& line, const char* cause) {
        drop_free_turn(line);
        const bool negative = line.residual.up.re < 0;
        charge(distance(line.residual, {{negative ? -1.0 : 1.0, 0}}), cause);
        line.residual = {}, shift_phase(negative * HALF_TURN);
    }

    Match best_match() {
        const double work = (window.before.size() + window.after.size() + 8) * std::pow(4, window.size) * 2;
        budget.spend(work);
        Match best = window.match();
        // A match that relies on a state loses the turn about it, so mere rounding is no reason for one.
        if (best.distance < (uses_states && free_turns == FreeTurns::FOLLOWED ? ROUNDED : EXACT)) return best;
        // The fewer states that a match relies on, the more it keeps of which qubit is which.
        for (int count = 1; count <= std::popcount(window.known); ++count)
            for (unsigned subset = window.known; subset; subset = (subset - 1) & window.known) {
                if (std::popcount(subset) != count) continue;
                budget.spend(work + std::pow(8, window.size));
                if (const Match match = window.match_given(subset); match.distance < best.distance)
                    best = match;
                if (best.distance < EXACT) return best;
            }
        if (!uses_states && lone_knot && lone_knot->legs == window.size) {
            Stray stray{lone_knot->operation};
            if (const Match match = window.match_with_phases(stray.table); match.distance < best.distance / 2)
                best = match, strays.push_back(stray);
        }
        return best;
    }

    void close_window() {
        if (!window.size) return;
        window.known = 0;
        BySlot<int> partners;
        for (int slot = 0; slot < window.size; ++slot) {
            Line& line = lines[line_in[slot]];
            if (free_turns == FreeTurns::DROPPED) drop_free_turn(line);
            partners[slot] = line.partner, window.residuals[slot] = line.residual;
            window.states[slot] = line.state, window.known |= unsigned(line.known) << slot;
        }
        const Match match = best_match();
        charge(match.distance, "its two sides differ");
        shift_phase(match.phase);
        if (window.known) charge(window.advance_known(), "its two sides differ");
        for (int slot = 0; slot < window.size; ++slot) {
            const int partner = partners[match.places[slot]];
            lines[owners[partner] = line_in[slot]] = {partner, match.spins[slot], window.states[slot],
                                                      bool(window.known >> slot & 1)};
        }
        window.size = begun[0] = begun[1] = 0, lone_knot = nullptr;
        window.before.clear(), window.after.clear();
    }

    void take_fences(const Knot& earlier, const Knot& later) {
        const Fence &first = sides[0].fence_of(earlier), &second = sides[1].fence_of(later);
        if (std::min(first.role, 0) != std::min(second.role, 0) ||
            (first.role < 0 && (first.wires.size() != second.wires.size() || first.bits != second.bits)))
            throw Mismatch{"its two sides are different operations"};
        const bool may_cross = first.role == Fence::BARRIER && sides[0].only_measurements_follow(earlier) &&
                               sides[1].only_measurements_follow(later);
        budget.spend(100.0 * earlier.legs);
        for (int side : {0, 1}) {
            const Knot& knot = side ? later : earlier;
            for (int leg = 0; leg < knot.legs; ++leg)
                if (const Taken taken = sides[side].take(knot, leg);
                    leg < std::ssize((side ? second : first).wires))
                    absorb(side, taken.wire, taken.lead);
        }
        if (first.wires.size() == 1 && second.wires.size() == 1) pair_up(first.wires[0], second.wires[0]);
        Wires reached;
        for (int wire : second.wires) reached.push_back(owners[wire]);
        if (first.role < 0 && !std::ranges::is_permutation(reached, first.wires))
            throw Mismatch{"its two sides are on other qubits"};
        if (first.role >= 0) result.counterparts.push_back({first.role, second.role, reached});

        for (int wire : first.wires) {
            Line& line = lines[wire];
            if (first.role == Fence::RESET) {
                line = {line.partner, {}, {}, uses_states};
            } else if (first.role == Fence::MEASURE) {
                // A state that is known to be 0 or 1 may show that a reversed axis is no difference.
                drop_free_turn(line);
                charge(length(line.residual.down), "another axis is measured");
                line.residual = {}, line.known &= line.state.tilt() < NEAR / 4;
                if (line.known) charge(2 * line.state.tilt(), "another axis is measured");
                line.state = line.state.upright();
            } else if (first.role >= 0 && !std::ranges::count(reached, wire)) {
                continue;  // Where only one side has a wire, the caller shows that it is left alone.
            } else if (!may_cross) {
                require_identity(line, "a gate crosses it");
                line.known = false;
            }
        }
    }

    void finish() {
        const Listing &before = sides[0].listing, &after = sides[1].listing;
        if (!uses_states) {
            std::ranges::sort(strays, {}, &Stray::operation);
            charge(change == Change::PAIRED ? show_paired(before, strays)
                                            : show_unobserved(before, strays, terms),
                   "too much is rounded away");
        }
        charge(0, "too much is rounded away");
        if (terms.bits_only) return;
        std::vector<char> holds_qubit(lines.size());
        for (int wire : before.ends) holds_qubit[wire] = true;
        for (int wire = 0; wire < std::ssize(lines); ++wire)
            for (int side : {0, 1}) absorb(side, wire, sides[side].last_gates(wire));
        for (size_t wire = 0; wire < lines.size(); ++wire)
            if (!holds_qubit[wire]) lines[wire].known = true, lines[wire].state = {};
        for (size_t qubit = 0; qubit < before.ends.size(); ++qubit) {
            pair_up(before.ends[qubit], after.ends[qubit]);
            if (lines[before.ends[qubit]].partner != after.ends[qubit])
                throw Mismatch{"qubit " + std::to_string(qubit) + " is not where the layout says"};
        }
        for (Line& line : lines) require_identity(line, "a one-qubit gate is left over");
    }

public:
    Replayed result;

    Replay(const Listing& before, const Listing& after, const Wires& partners, Change change,
           const Terms& terms, FreeTurns free_turns, Budget& budget)
        : change(change),
          terms(terms),
          free_turns(free_turns),
          budget(budget),
          owners(partners.size()),
          sides{Strands(before, int(partners.size()), change == Change::PAIRED, budget),
                Strands(after, int(partners.size()), change == Change::PAIRED, budget)},
          // Stray phases would change the states, so the two are never relied on together.
          uses_states(change != Change::PAIRED && change != Change::UNOBSERVED) {
        for (int partner : partners)
            owners[partner] = int(lines.size()), lines.push_back({partner, {}, {}, uses_states});
        for (int wire : before.starts) lines[wire].known &= terms.from_zero;
    }

    // Gives the number of knots that were taken.
    size_t run(const Numbering& numbering) {
        std::optional<int> number;
        size_t next[2] = {};
        try {
            const std::array queues{queue_of(sides[0], numbering.before),
                                    queue_of(sides[1], numbering.after)};
            auto is_left = [&](int side) { return next[side] < queues[side].size(); };
            while (is_left(0) || is_left(1)) {
                number = std::numeric_limits<int>::max();
                for (int side : {0, 1})
                    if (is_left(side)) number = std::min(*number, queues[side][next[side]].first);
                const Knot* fences[2] = {};
                for (int side : {0, 1})
                    while (!fences[side] && is_left(side) && queues[side][next[side]].first == number) {
                        const Knot& knot = sides[side].knots[queues[side][next[side]++].second];
                        knot.kind == Kind::OTHER ? void(fences[side] = &knot) : take_gate(side, knot);
                    }
                close_window();
                if (!fences[0] != !fences[1])
                    throw Mismatch{"only one side has an operation that is no gate"};
                if (fences[0]) take_fences(*fences[0], *fences[1]);
            }
            number.reset();
            finish();
        } catch (const Mismatch& mismatch) {
            result.fault = (number ? "window " + std::to_string(*number) + ": " : "") + mismatch.cause;
        }
        result.lost += sides[0].lost + sides[1].lost;
        result.phase += sides[1].phase - sides[0].phase;
        return next[0] + next[1];
    }
};

}  // namespace

Replayed replay_windows(const Listing& before, const Listing& after, const Numbering& numbering,
                        Change change, const Terms& terms, Budget& budget) {
    const Wires partners = starting_partners(before, after);
    auto attempt = [&](FreeTurns free_turns) {
        Replay replay(before, after, partners, change, terms, free_turns, budget);
        const size_t reach = replay.run(numbering);
        return std::pair{std::move(replay.result), reach};
    };
    auto [followed, reach] = attempt(FreeTurns::FOLLOWED);
    const bool knows_states =
        terms.from_zero || partners.size() > before.starts.size() ||
        std::ranges::any_of(before.fences, [](const Fence& fence) { return fence.role == Fence::RESET; });
    if ((followed.fault.empty() && followed.lost < NEAR) || !knows_states) return followed;
    auto [dropped, further] = attempt(FreeTurns::DROPPED);
    if (followed.fault.empty())
        return dropped.fault.empty() && dropped.lost < followed.lost ? dropped : followed;
    return dropped.fault.empty() || further > reach ? dropped : followed;
}

Replayed replay_aligned(const Listing& before, const Listing& after, const Terms& terms, Budget& budget) {
    auto attempt = [&](Grain grain) {
        return replay_windows(before, after, aligned(before, after, grain), Change::WINDOWS, terms, budget);
    };
    auto entanglers = [](const Listing& listing) {
        return std::ranges::count_if(listing.operations,
                                     [](const Operation& gate) { return gate.size() > 1; });
    };
    // Gate for gate is quicker, and can follow a known state further.
    if (entanglers(before) == entanglers(after))
        if (Replayed replayed = attempt(Grain::GATES); replayed.fault.empty()) return replayed;
    return attempt(Grain::RUNS);
}
