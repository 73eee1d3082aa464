// A random walk among the regions that have the same Pauli rotations and the same Clifford.
#pragma once

#include "ir/work.hpp"
#include "rewrite/region.hpp"
#include "synthesis/triple_frames.hpp"

namespace qutuner {

class LinkWalk {
public:
    Region region;

    LinkWalk(Work& work, Random& random) : work(work), random(random), search(random) {}

    // Tries one rewrite at a random place, which adds at most `climb` links. Says whether it made one.
    bool step(int climb);

private:
    struct Window;
    Work& work;
    Random& random;
    TripleSearch search;

    void count(int links_added);
    void exchange_bits(int from, int first, int second);
    void turn_letters(int from, Piece kept);
    void float_rotation(int place);
    void float_turn(int place, Piece turn, bool is_link, bool may_climb);
    bool gather(int start, Window& window);
    unsigned movable_slots(const Window& window) const;
    void resynthesise(int start, int climb);
    void replace(const Window& window, const TripleFrame& end);
};

}  // namespace qutuner
