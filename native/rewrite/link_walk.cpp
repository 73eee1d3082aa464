#include "rewrite/link_walk.hpp"

#include <algorithm>
#include <bit>

#include "ir/vectorised.hpp"

namespace qutuner {

namespace {

Piece x_part(Piece piece) { return (piece | piece >> 2) & LOWEST_BITS; }
Piece z_part(Piece piece) { return (piece >> 1 | piece >> 2) & LOWEST_BITS; }
Piece from_parts(Piece x, Piece z) { return (x & ~z) | (z & ~x) << 1 | (x & z) << 2; }

VECTORISED void exchange(Piece* pieces, size_t count, int low, int distance) {
    const Piece mask = Piece{1} << low;
    for (size_t at = 0; at < count; ++at) {
        const Piece differs = (pieces[at] >> distance ^ pieces[at]) & mask;
        pieces[at] ^= differs | differs << distance;
    }
}

// A Pauli on its way through a circuit, in either direction, until a rotation stops it.
class Drift {
    const Piece* pieces;
    int next, end, step;
    Piece x, z;

public:
    Drift(const Piece* pieces, int size, int place, Piece pauli, bool forwards)
        : pieces(pieces),
          next(forwards ? place + 1 : place - 1),
          end(forwards ? size : -1),
          step(forwards ? 1 : -1),
          x(x_part(pauli)),
          z(z_part(pauli)) {}

    int weight() const { return std::popcount(x | z); }
    Piece letters() const { return from_parts(x, z); }
    // The place of the piece before which it stands.
    int gap() const { return step > 0 ? next : next + 1; }

    // Goes past the next link that changes it.
    bool advance() {
        for (; next != end; next += step) {
            const Piece piece = pieces[next], its_x = x_part(piece), its_z = z_part(piece);
            const Piece clashing = (x & its_z) ^ (z & its_x), both = its_x | its_z;
            if (!clashing) continue;
            if (is_rotation(piece)) return false;
            const Piece changed = clashing == both ? both : both ^ clashing;
            x ^= its_x & changed, z ^= its_z & changed, next += step;
            return true;
        }
        return false;
    }
};

}  // namespace

// Pieces on two or three wires that can be brought together, past others that commute with them.
struct LinkWalk::Window {
    static constexpr int REACH = 128;
    int start, links, size;
    std::array<int, 3> wires;
    Shape shape;
    Piece span;
    std::array<Piece, TripleSearch::MOST_LINKS + TripleSearch::MOST_ROTATIONS> members;
    // Of the pieces from `start` on, how many lie up to the last member, and which are no members.
    int extent, earlier_count, later_count;
    std::array<Piece, REACH> earlier, later;
    std::array<Piece, TripleSearch::MOST_ROTATIONS> rotations;

    int slot_of(int wire) const { return (wire == wires[1]) + 2 * (wire == wires[2]); }
};

void LinkWalk::count(int links_added) {
    region.links += links_added, ++work.rewrites;
    work.done += 0.07 + 0.0006 * region.size();
}

void LinkWalk::exchange_bits(int from, int first, int second) {
    exchange(region.pieces.data() + from, region.pieces.size() - from, std::min(first, second),
             std::abs(first - second));
}

// Pushes a right angle about each of these letters to the end, which exchanges its wire's other two.
void LinkWalk::turn_letters(int from, Piece kept) {
    for (Piece others = span_of(kept) ^ kept; others;) {
        const int first = std::countr_zero(others), second = std::countr_zero(others &= others - 1);
        exchange_bits(from, first, second), others &= others - 1;
    }
}

// Moves a rotation to another place where its Pauli lies on one wire.
void LinkWalk::float_rotation(int place) {
    const auto pieces = region.pieces.begin();
    Drift drift(region.pieces.data(), region.size(), place, pieces[place], random.below(2));
    int gap = place;
    Piece letters = 0;
    while (drift.advance()) {
        if (drift.weight() > 1) continue;
        gap = drift.gap(), letters = drift.letters();
        if (random.below(2)) break;
    }
    work.done += 0.04 + 0.003 * std::abs(drift.gap() - place);
    if (!letters) return;
    const Piece moved = (pieces[place] & ~LETTERS) | letters;
    if (gap > place)
        *std::copy(pieces + place + 1, pieces + gap, pieces + place) = moved;
    else
        std::copy_backward(pieces + gap, pieces + place, pieces + place + 1), pieces[gap] = moved;
    count(0);
}

// A link is a right angle about its two letters together, and one about each alone. The first of these can
// drift like a rotation, and costs no link where it lies on one wire. So can a right angle that is taken out
// of nothing, just before `place`.
void LinkWalk::float_turn(int place, Piece turn, bool is_link, bool may_climb) {
    const bool forwards = random.below(2);
    Drift drift(region.pieces.data(), region.size(), place - (forwards && !is_link), turn, forwards);
    int gap = place, choices = 0;
    Piece letters = 0;
    while (drift.advance()) {
        const int weight = drift.weight();
        if (weight > 2 || (weight == 2 && !is_link && !may_climb)) continue;
        const Piece found = drift.letters();
        if (weight == 2 && !(region.coupled[first_wire(found)] >> last_wire(found) & 1)) continue;
        if (weight == 1 || !random.below(++choices)) gap = drift.gap(), letters = found;
        if (weight == 1 && (is_link || random.below(2))) break;
    }
    work.done += 0.04 + 0.003 * std::abs(drift.gap() - place);
    if (!letters) return;
    const bool makes_link = !std::has_single_bit(letters);
    count(makes_link - is_link);
    auto leave = [&] {
        if (is_link) region.pieces.erase(region.pieces.begin() + place);
        turn_letters(place, turn);
    };
    if (!forwards) leave();
    turn_letters(gap, letters);
    if (makes_link) region.pieces.insert(region.pieces.begin() + gap, letters);
    if (forwards) leave();
}

bool LinkWalk::gather(int start, Window& window) {
    const Piece* pieces = region.pieces.data();
    const int most_links = 2 + random.below(8), end = std::min(region.size(), start + Window::REACH);
    Piece inside = pieces[start], span = span_of(inside), waiting = 0;
    int links = 1, members = 1, earlier = 0, later = 0, third = -1, place = start + 1;
    window.members[0] = inside, window.size = window.links = 1;
    for (; place < end && links < most_links && members - links < TripleSearch::MOST_ROTATIONS; ++place) {
        const Piece piece = pieces[place], letters = piece & LETTERS, its_span = span_of(piece);
        const Piece clashes = its_span ^ letters, outside = its_span & ~span;
        bool is_later = clashes & waiting;
        if (!is_later && outside != its_span) {
            const bool is_link = !is_rotation(piece);
            const bool widens = outside && third < 0 && random.below(4);
            if (widens) third = first_wire(outside), span |= outside;
            if (is_link ? widens || !outside : clashes & inside) {
                inside |= letters, window.members[members++] = piece;
                if (!is_link) continue;
                window.links = ++links, window.size = members, window.extent = place + 1 - start;
                window.earlier_count = earlier, window.later_count = later;
                continue;
            }
            is_later = clashes & inside;
        }
        window.earlier[earlier] = window.later[later] = piece;
        earlier += !is_later, later += is_later;
        if (!is_later) continue;
        waiting |= letters;
        // A wire on which two letters wait is shut.
        const Piece shut =
            (waiting & waiting >> 1) | (waiting & waiting >> 2) | (waiting >> 1 & waiting >> 2);
        if (std::popcount(span & LOWEST_BITS & ~shut) < 1 + (third >= 0)) break;
    }
    work.done += 0.05 + 0.004 * (place - start);
    if (links < 2) return false;

    auto& wires = window.wires;
    wires = {first_wire(pieces[start]), last_wire(pieces[start]), third};
    auto are_coupled = [&](int a, int b) { return region.coupled[wires[a]] >> wires[b] & 1; };
    window.start = start, window.span = span;
    window.shape = third < 0                                ? Shape::PAIR
                   : are_coupled(0, 2) && are_coupled(1, 2) ? Shape::TRIANGLE
                                                            : Shape::LINE;
    if (window.shape == Shape::LINE && !are_coupled(1, 2)) std::swap(wires[0], wires[1]);
    return true;
}

// Those whose qubits may leave the window on another wire.
unsigned LinkWalk::movable_slots(const Window& window) const {
    unsigned movable = 0;
    for (int slot = 0; slot < 3 - (window.shape == Shape::PAIR); ++slot)
        movable |= (region.permutes || (region.unlinked_later >> window.wires[slot] & 1)) << slot;
    if (!region.permutes && std::popcount(movable) > 1) {
        Piece linked = 0;
        auto note = [&](Piece piece) { linked |= is_rotation(piece) ? 0 : piece; };
        std::ranges::for_each(std::span(window.later).first(window.later_count), note);
        for (int place = window.start + window.extent;
             place < region.size() && (span_of(linked) & window.span) != window.span; ++place)
            note(region.pieces[place]);
        for (int slot = 0; slot < 3; ++slot)
            if (movable >> slot & 1 && linked >> 3 * window.wires[slot] & 7) movable ^= 1 << slot;
    }
    return movable;
}

// Takes fewer links for the window from `start` if there are any, and otherwise up to `climb` more.
void LinkWalk::resynthesise(int start, int climb) {
    Window window;
    if (!gather(start, window)) return;
    TripleFrame end;
    std::array<SmallPauli, TripleSearch::MOST_ROTATIONS> axes;
    size_t rotations = 0;
    for (const Piece piece : std::span(window.members).first(window.size)) {
        const int a = first_wire(piece), b = last_wire(piece);
        if (is_rotation(piece))
            window.rotations[rotations] = piece,
            axes[rotations++] = end.held[window.slot_of(a)][letter_at(piece, a)];
        else
            end.append_link(window.slot_of(a), letter_at(piece, a), window.slot_of(b), letter_at(piece, b));
    }
    search.pose(window.shape, std::span(axes).first(rotations));

    const unsigned movable = movable_slots(window);
    constexpr int PATIENCE = 60;
    struct Order {
        uint8_t from[3], moved;
    };
    constexpr Order ORDERS[] = {{{0, 1, 2}, 0}, {{1, 0, 2}, 3}, {{0, 2, 1}, 6},
                                {{2, 1, 0}, 5}, {{1, 2, 0}, 7}, {{2, 0, 1}, 7}};
    const int64_t visits = search.visits;
    const int orders = std::popcount(movable) > 1 ? std::size(ORDERS) : 1, first = random.below(orders);
    auto solves = [&](int limit) {
        for (int turn = 0; turn < orders; ++turn) {
            const auto [from, moved] = ORDERS[(first + turn) % orders];
            const TripleFrame wanted{{end.held[from[0]], end.held[from[1]], end.held[from[2]]}};
            if (!(moved & ~movable) && search.solve(wanted, limit, PATIENCE)) return true;
        }
        return false;
    };
    if (solves(window.links - 1) || solves(window.links + climb)) replace(window, end);
    work.done += 0.15 + 0.06 * (search.visits - visits);
}

// Writes what the search has found.
void LinkWalk::replace(const Window& window, const TripleFrame& end) {
    const int added = search.length - window.links, slots = 3 - (window.shape == Shape::PAIR);
    count(added);
    auto& pieces = region.pieces;
    const auto rest = pieces.begin() + window.start + window.extent;
    if (added > 0) pieces.insert(rest, added, 0);
    if (added < 0) pieces.erase(rest + added, rest);

    TripleFrame frame;
    auto letter_for = [&](SmallPauli pauli) {
        int slot = 0;
        while (!frame.letter_of(slot, pauli)) ++slot;
        return letter_on(window.wires[slot], frame.letter_of(slot, pauli));
    };
    auto out = std::copy_n(window.earlier.begin(), window.earlier_count, pieces.begin() + window.start);
    for (int step = search.length; step >= 0; --step) {
        if (step < search.length) {
            const auto [a, b, on_a, on_b] = search.steps[step];
            const int letter_a = frame.letter_of(a, on_a), letter_b = frame.letter_of(b, on_b);
            *out++ = letter_on(window.wires[a], letter_a) | letter_on(window.wires[b], letter_b);
            frame.append_link(a, letter_a, b, letter_b);
        }
        for (uint32_t left = search.followers[step]; left; left &= left - 1) {
            const int number = std::countr_zero(left);
            *out++ = (window.rotations[number] & ~LETTERS) | letter_for(search.axis(number));
        }
    }
    const int from = out - pieces.begin();
    std::copy_n(window.later.begin(), window.later_count, out);

    // Later pieces name the same Paulis by other letters, and perhaps on other wires.
    SmallPauli named[9];
    for (int bit = 0; bit < 9; ++bit) named[bit] = end.held[bit / 3][1 + bit % 3];
    auto position = [&](int bit) { return 3 * window.wires[bit / 3] + bit % 3; };
    for (int bit = 0; bit < 3 * slots; ++bit) {
        const SmallPauli wanted = frame.held[bit / 3][1 + bit % 3];
        if (named[bit] == wanted) continue;
        const int other = std::find(named + bit, named + 9, wanted) - named;
        std::swap(named[bit], named[other]), exchange_bits(from, position(bit), position(other));
    }
}

bool LinkWalk::step(int climb) {
    const int64_t before = work.rewrites;
    const int place = random.below(region.size()), kind = random.below(16);
    const Piece piece = region.pieces[place];
    if (!kind) {
        const int wire = random.below(2) ? first_wire(piece) : last_wire(piece);
        float_turn(place, letter_on(wire, 1 + random.below(3)), false, climb);
    } else if (is_rotation(piece)) {
        float_rotation(place);
    } else if (kind < 7) {
        float_turn(place, piece, true, false);
    } else {
        resynthesise(place, climb);
    }
    return work.rewrites > before;
}

}  // namespace qutuner
