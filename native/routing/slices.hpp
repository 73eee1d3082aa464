// Parts of a long circuit on which choices can be tried cheaply, as the positions of their gates.
#pragma once

#include "ir/schedule.hpp"

namespace qutuner {

// Its first layers, up to about this cost.
std::vector<int> opening_slice(const Schedule& schedule, int cost);

struct Repeat {
    std::vector<int> block;
    int times = 1;
};

// The shortest block of two-qubit gates that the circuit runs several times over, whatever its angles.
Repeat repeat_in(const Schedule& schedule);

}  // namespace qutuner
