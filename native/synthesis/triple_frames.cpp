#include "synthesis/triple_frames.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace qutuner {

namespace {

constexpr int STATES = 6720, PLANES = 336, LINKS = int(Shape::TRIANGLE), IDENTITY = 0;

struct Move {
    uint8_t a, letter_a, b, letter_b;
};
constexpr auto MOVES = [] {
    std::array<Move, LINKS> moves{};
    for (int move = 0; move < LINKS; ++move)
        moves[move] = {uint8_t(move / 9 == 1), uint8_t(1 + move % 3), uint8_t(move < 9 ? 1 : 2),
                       uint8_t(1 + move / 3 % 3)};
    return moves;
}();

}  // namespace

// A state is the plane of three Paulis that each wire holds. The first two planes fix the third.
struct TripleSearch::Tables {
    uint16_t plane_of[64][64]{}, state_of[PLANES][PLANES]{};
    struct State {
        uint16_t next[LINKS];
        uint64_t held;  // A bit for each Pauli, the identity among them.
    } states[STATES];
    std::vector<TripleFrame> frames;
    // For a line and a triangle: the Paulis on the ways to the identity that take at most so many links.
    uint64_t on_the_way[2][MOST_LINKS + 1][STATES]{};

    int state(const TripleFrame& frame) const {
        const auto& held = frame.held;
        return state_of[plane_of[held[0][1]][held[0][2]]][plane_of[held[1][1]][held[1][2]]];
    }

    Tables() { number_planes(), number_states(), measure(Shape::LINE), measure(Shape::TRIANGLE); }

    void number_planes() {
        int count = 0;
        for (int x = 1; x < 64; ++x)
            for (int z = x + 1; z < 64; ++z) {
                if (!anticommute(x, z) || (x ^ z) < z) continue;
                for (int first : {x, z, x ^ z})
                    for (int second : {x, z, x ^ z}) plane_of[first][second] = count;
                ++count;
            }
    }

    void number_states() {
        for (auto& row : state_of) std::ranges::fill(row, STATES);
        auto number = [&](const TripleFrame& frame) {
            const auto& held = frame.held;
            uint16_t& known = state_of[plane_of[held[0][1]][held[0][2]]][plane_of[held[1][1]][held[1][2]]];
            if (known == STATES) known = frames.size(), frames.push_back(frame);
            return known;
        };
        number({});
        for (size_t at = 0; at < frames.size(); ++at) {
            states[at].held = 0;
            for (const auto& wire : frames[at].held)
                for (SmallPauli pauli : wire) states[at].held |= uint64_t{1} << pauli;
            for (int move = 0; const auto [a, letter_a, b, letter_b] : MOVES) {
                TripleFrame next = frames[at];
                next.append_link(a, letter_a, b, letter_b);
                states[at].next[move++] = number(next);
            }
        }
    }

    void measure(Shape shape) {
        auto& within = on_the_way[shape == Shape::TRIANGLE];
        within[0][IDENTITY] = states[IDENTITY].held;
        for (int links = 1; links <= MOST_LINKS; ++links)
            for (int at = 0; at < STATES; ++at) {
                uint64_t seen = within[links - 1][at];
                for (int move = 0; move < int(shape); ++move)
                    seen |= within[links - 1][states[at].next[move]];
                within[links][at] = seen ? seen | states[at].held : 0;
            }
    }
};

TripleSearch::TripleSearch(Random& random)
    : tables([]() -> const Tables& {
          static const Tables shared;
          return shared;
      }()),
      random(random) {}

void TripleSearch::pose(Shape given_shape, std::span<const SmallPauli> given) {
    shape = given_shape, rotations = given;
    for (size_t earlier = 0; earlier < given.size(); ++earlier) {
        held_back_by[earlier] = 0;
        for (size_t later = earlier + 1; later < given.size(); ++later)
            held_back_by[earlier] |= uint32_t(anticommute(given[earlier], given[later])) << later;
    }
}

bool TripleSearch::solve(const TripleFrame& end, int limit, int patience) {
    const int state = tables.state(end);
    if (!tables.on_the_way[shape == Shape::TRIANGLE][limit][state]) return false;
    last_visit = visits + patience;
    return descend(state, (uint64_t{1} << rotations.size()) - 1, 0, limit);
}

// From the end backwards, since the tables measure the way to the identity.
bool TripleSearch::descend(int state, uint32_t pending, int depth, int links_left) {
    const Tables::State& here = tables.states[state];
    const uint32_t given = pending;
    uint64_t wanted = 1;
    for (uint32_t rest = pending; rest;) {
        const int last = 31 - std::countl_zero(rest);
        const uint64_t pauli = uint64_t{1} << rotations[last];
        const bool is_done = (here.held & pauli) && !(held_back_by[last] & pending);
        rest ^= 1u << last, pending ^= uint32_t(is_done) << last, wanted |= is_done ? 0 : pauli;
    }
    followers[depth] = given ^ pending;
    if (state == IDENTITY && !pending) return length = depth, true;
    if (!links_left || ++visits > last_visit) return false;

    const uint64_t* on_the_way = tables.on_the_way[shape == Shape::TRIANGLE][links_left - 1];
    uint8_t open[LINKS];
    int count = 0;
    for (int move = 0; move < int(shape); ++move)
        open[count] = move, count += !(wanted & ~on_the_way[here.next[move]]);
    while (count) {
        const int choice = count > 1 ? random.below(count) : 0, move = open[choice];
        open[choice] = open[--count];
        const auto [a, letter_a, b, letter_b] = MOVES[move];
        const auto& held = tables.frames[state].held;
        const Step step{a, b, held[a][letter_a], held[b][letter_b]};
        if (depth && given == pending) {
            const Step& last = steps[depth - 1];
            if (last.a == a && last.b == b && (last.on_a == step.on_a || last.on_b == step.on_b))
                continue;  // The two would be one link, or none.
        }
        steps[depth] = step;
        if (descend(here.next[move], pending, depth + 1, links_left - 1)) return true;
        if (visits > last_visit) break;
    }
    return false;
}

}  // namespace qutuner
