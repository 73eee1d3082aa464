// How a walk spends its work on a circuit of links and rotations.
#pragma once

#include "rewrite/link_regions.hpp"
#include "rewrite/link_walk.hpp"

namespace qutuner {

class LinkSchedule {
public:
    LinkSchedule(Work& work, uint64_t seed) : work(work), random(seed), walk(work, random) {}

    // Runs ever longer rounds, each of which removes links and then one-qubit gates and depth. It ends early
    // once several have removed no link. Says whether the elements have got better.
    bool improves(std::vector<Element>& elements, const Rules& rules, double allowance);

private:
    Work& work;
    Random random;
    LinkWalk walk;
    Region kept;

    bool goes_on(int move, double until);
    void shorten(Region& best, double allowance, double stray);
    void polish(Region& best, double allowance, const RegionPrice& price);
    void run_round(std::vector<Element>& elements, const Rules& rules, double allowance, bool is_careful);
};

}  // namespace qutuner
