#include "ir/circuit.hpp"

#include <algorithm>
#include <utility>

#include "ir/record.hpp"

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
    // Room that is never written takes no memory, and growing would copy every gate.
    gates.reserve(3 * source->gates.size()), windows.reserve(3 * source->gates.size());
}

CircuitPtr Circuit::finished(Form reached) {
    form = reached;
    account.phase = wrapped(account.phase);
    record = std::make_shared<const Record>(*this);
    previous.reset(), windows = std::vector<int>(), windows_before = std::vector<int>();
    return std::make_shared<const Circuit>(std::move(*this));
}

int Circuit::cost() const {
    int total = 0;
    for (const Gate& gate : gates) total += gate.cost();
    return total;
}

bool Circuit::has(Kind kind) const { return std::ranges::find(gates, kind, &Gate::kind) != gates.end(); }

bool Circuit::is_like(const Circuit& other) const {
    auto are_alike = [&](const Gate& a, const Gate& b) {
        if (a.kind != b.kind || a.reference != b.reference ||
            !std::ranges::equal(qubits_of(a), other.qubits_of(b)))
            return false;
        return a.kind == Kind::LOCAL ? (a.rotation * b.rotation.inverse()).is_identity()
                                     : a.is_fence() || negligible(a.angle().value - b.angle().value);
    };
    return starts == other.starts && ends == other.ends && std::ranges::equal(gates, other.gates, are_alike);
}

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
