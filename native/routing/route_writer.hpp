// Turns a route into gates on the device.
#pragma once

#include "routing/route_search.hpp"

namespace qutuner {

// Where each qubit starts, those that moves place among them. One that needs no coupler gets any free site.
std::vector<int> settled_starts(const Schedule& schedule, const Coupling& coupling, const Route& route);

// `schedule` is that of the whole circuit. Swaps stay swaps.
CircuitPtr written(const CircuitPtr& circuit, const Schedule& schedule, const Coupling& coupling,
                   const Route& route);

}  // namespace qutuner
