#include "ir/circuit.hpp"

#include <algorithm>
#include <utility>

namespace qutuner {

Circuit::Circuit(const CircuitPtr& source, Change change)
    : qubits(source->qubits),
      clbits(source->clbits),
      pool(source->pool),
      fences(source->fences),
      starts(source->starts),
      ends(source->ends),
      account(source->account),
      previous(source),
      change(change),
      windows_before(source->gates.size(), -1) {
    gates.reserve(source->gates.size()), windows.reserve(source->gates.size());
}

// A long chain would overflow the stack if each link freed the next.
Circuit::~Circuit() {
    while (previous.use_count() == 1) previous = CircuitPtr(previous->previous);
}

CircuitPtr Circuit::finished(Form reached) {
    form = reached;
    account.phase = wrapped(account.phase);
    if (gates.capacity() > 1.5 * gates.size()) gates.shrink_to_fit(), windows.shrink_to_fit();
    return std::make_shared<const Circuit>(std::move(*this));
}

int Circuit::cost() const {
    int total = 0;
    for (const Gate& gate : gates) total += gate.cost();
    return total;
}

bool Circuit::has(Kind kind) const { return std::ranges::find(gates, kind, &Gate::kind) != gates.end(); }

void Circuit::add_fence(Kind kind, std::span<const int> on, int number) {
    Gate gate(kind, {}, {double(pool.size()), number});
    if (on.empty() || on.size() > Qubits::MOST) {
        pool.push_back(on.size());
        pool.insert(pool.end(), on.begin(), on.end());
    } else {
        for (int qubit : on) gate.qubits.push_back(qubit);
    }
    add(gate);
}

void Circuit::turn(int qubit, int axis, Angle angle) {
    if (!angle.is_free()) return local(qubit, Rotation::about(axis, angle.value));
    if (axis != Z) local(qubit, Rotation::to_z(axis));
    add({Kind::RZ, {qubit}, angle});
    if (axis != Z) local(qubit, Rotation::to_z(axis).inverse());
}

}  // namespace qutuner
