#include "routing/router.hpp"

#include <algorithm>
#include <stdexcept>

#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"

namespace qutuner {

void lay_out(Circuit& out, const std::vector<int>& starts, const std::vector<int>& exits) {
    for (int& start : out.starts) start = starts[start];
    for (int& end : out.ends) end = exits[starts[end]];
    out.qubits = exits.size();
    std::vector<bool> is_taken(out.qubits);
    for (int site : starts) is_taken[site] = true;
    for (int site = 0; site < out.qubits; ++site)
        if (!is_taken[site]) out.starts.push_back(site), out.ends.push_back(exits[site]);
}

CircuitPtr route_in_place(const CircuitPtr& source, const Coupling& coupling) {
    const CircuitPtr circuit = lowered(folded(source));
    Circuit out(circuit);
    for (int index = 0; Gate gate : circuit->gates) {
        std::vector<Gate> swaps;
        if (gate.is_entangler()) {
            Wire& mover = *gate.qubits.begin();
            const int other = gate.qubits[1];
            if (!std::ranges::count(coupling.nearest[mover], other))
                throw std::invalid_argument("no working couplers join two qubits");
            for (; !coupling.adjacent(mover, other); mover = swaps.back().qubits[1])
                swaps.push_back({Kind::SWAP, {mover, coupling.towards(mover, other)}});
        }
        for (const Gate& swap : swaps) out.open_window(), out.add(swap);
        out.open_window(index++), out.add(gate);
        for (auto swap = swaps.rbegin(); swap != swaps.rend(); ++swap) out.open_window(), out.add(*swap);
    }
    Work work(5);
    return with_windows_resynthesised(out.finished(), 3, work, 0);
}

}  // namespace qutuner
