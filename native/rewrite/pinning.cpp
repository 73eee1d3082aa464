#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

CircuitPtr with_free_pairs_pinned(const CircuitPtr& source) {
    const CircuitPtr circuit = folded(without_swaps(source));
    Circuit out(circuit);
    bool pins = false;
    for (int index = 0; Gate gate : circuit->gates) {
        if (gate.kind == Kind::ZZ && gate.is_free() && !gate.pinned) pins = gate.pinned = true;
        out.open_window(index++), out.add(gate);
    }
    return pins ? out.finished() : source;
}

}  // namespace qutuner
