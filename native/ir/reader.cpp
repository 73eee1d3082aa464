#include "ir/reader.hpp"

#include <unordered_map>

#include "ir/device.hpp"

namespace qutuner {

Reader::Reader(int qubits, int clbits, bool pins_rzz) : out(qubits, clbits), pins_rzz(pins_rzz) {}

void Reader::shift(Angle phase) {
    if (phase.is_free()) {
        if (symbol_phases.size() <= phase.symbol) symbol_phases.resize(phase.symbol + 1);
        symbol_phases[phase.symbol] += phase.value;
    } else if (std::abs(out.account.phase += phase.value) > 8 * PI) {
        out.account.phase = wrapped(out.account.phase);
    }
}

// The rotation that leaves one of its two eigenstates as it is.
void Reader::phased_turn(int qubit, int axis, Angle angle) {
    out.turn(qubit, axis, angle), shift(angle.times(0.5));
}

void Reader::euler(int qubit, Angle theta, Angle phi, Angle lambda) {
    if (theta.is_free() || phi.is_free() || lambda.is_free())
        out.turn(qubit, Z, lambda), out.turn(qubit, Y, theta), out.turn(qubit, Z, phi);
    else
        out.local(qubit, Rotation::about(Z, phi.value) * Rotation::about(Y, theta.value) *
                             Rotation::about(Z, lambda.value));
    shift(phi.times(0.5)), shift(lambda.times(0.5));
}

void Reader::ising(int a, int first_axis, int b, int second_axis, Angle angle) {
    const std::pair<int, int> legs[] = {{a, first_axis}, {b, second_axis}};
    for (auto [qubit, axis] : legs)
        if (axis != Z) out.local(qubit, Rotation::to_z(axis));
    out.add({Kind::ZZ, {a, b}, angle});
    for (auto [qubit, axis] : legs)
        if (axis != Z) out.local(qubit, Rotation::to_z(axis).inverse());
}

void Reader::controlled(const int* qubits, int axis, Angle angle) {
    out.turn(qubits[1], axis, angle.times(0.5));
    ising(qubits[0], Z, qubits[1], axis, angle.times(-0.5));
}

void Reader::controlled_phase(const int* qubits, Angle angle) {
    phased_turn(qubits[0], Z, angle.times(0.5));
    controlled(qubits, Z, angle);
}

bool Reader::add_gate(std::string_view name, const int* qubits, const Angle* angles) {
    using Rule = void (*)(Reader&, const int*, const Angle*);
#define RULE(name, ...)                                                                                      \
    {                                                                                                        \
        name, [](Reader& r, [[maybe_unused]] const int* q, [[maybe_unused]] const Angle* a) { __VA_ARGS__; } \
    }
    static const std::unordered_map<std::string_view, Rule> RULES {
        RULE("global_phase", r.shift(a[0])), RULE("id", r.out.local(q[0], {})),
            RULE("h", r.out.local(q[0], Rotation::hadamard()), r.shift({QUARTER})),
            RULE("x", r.out.local(q[0], Rotation::half_turn(X)), r.shift({QUARTER})),
            RULE("y", r.out.local(q[0], Rotation::half_turn(Y)), r.shift({QUARTER})),
            RULE("z", r.out.local(q[0], Rotation::half_turn(Z)), r.shift({QUARTER})),
            RULE("s", r.phased_turn(q[0], Z, {QUARTER})), RULE("sdg", r.phased_turn(q[0], Z, {-QUARTER})),
            RULE("t", r.phased_turn(q[0], Z, {PI / 4})), RULE("tdg", r.phased_turn(q[0], Z, {-PI / 4})),
            RULE("sx", r.phased_turn(q[0], X, {QUARTER})), RULE("sxdg", r.phased_turn(q[0], X, {-QUARTER})),
            RULE("rx", r.out.turn(q[0], X, a[0])), RULE("ry", r.out.turn(q[0], Y, a[0])),
            RULE("rz", r.out.turn(q[0], Z, a[0])),
            RULE("r", r.out.turn(q[0], Z, a[1].times(-1)), r.out.turn(q[0], X, a[0]),
                 r.out.turn(q[0], Z, a[1])),
            RULE("p", r.phased_turn(q[0], Z, a[0])), RULE("u1", r.phased_turn(q[0], Z, a[0])),
            RULE("u2", r.euler(q[0], {QUARTER}, a[0], a[1])), RULE("u3", r.euler(q[0], a[0], a[1], a[2])),
            RULE("u", r.euler(q[0], a[0], a[1], a[2])), RULE("cx", r.out.add({Kind::CX, {q[0], q[1]}})),
            RULE("cz", r.out.cz(q[0], q[1])), RULE("swap", r.out.add({Kind::SWAP, {q[0], q[1]}})),
            RULE("ecr", static const Dressing cz = Dressing::of(Op::ECR);
                 for (int leg : {0, 1}) r.out.local(q[leg], cz.before[leg].inverse()); r.out.cz(q[0], q[1]);
                 for (int leg : {0, 1}) r.out.local(q[leg], cz.after[leg].inverse()); r.shift({-cz.phase})),
            RULE("rxx", r.ising(q[0], X, q[1], X, a[0])), RULE("ryy", r.ising(q[0], Y, q[1], Y, a[0])),
            RULE("rzx", r.ising(q[0], Z, q[1], X, a[0])),
            RULE("rzz", r.ising(q[0], Z, q[1], Z, {a[0].value, a[0].symbol, r.pins_rzz && a[0].is_free()})),
            RULE("crx", r.controlled(q, X, a[0])), RULE("cry", r.controlled(q, Y, a[0])),
            RULE("crz", r.controlled(q, Z, a[0])), RULE("cp", r.controlled_phase(q, a[0])),
            RULE("cu1", r.controlled_phase(q, a[0])), RULE("ccx", r.out.add({Kind::CCX, {q[0], q[1], q[2]}})),
            RULE("ccz", r.out.add({Kind::CCZ, {q[0], q[1], q[2]}})),
            RULE("cswap", r.out.add({Kind::CX, {q[2], q[1]}}), r.out.add({Kind::CCX, {q[0], q[1], q[2]}}),
                 r.out.add({Kind::CX, {q[2], q[1]}})),
    };
#undef RULE
    const auto rule = RULES.find(name);
    if (rule != RULES.end()) rule->second(*this, qubits, angles);
    return rule != RULES.end();
}

int Reader::add_fence(Kind kind, std::span<const int> qubits, Fence fence) {
    fences.push_back(std::move(fence));
    out.add_fence(kind, qubits, fences.size() - 1);
    return fences.size() - 1;
}

CircuitPtr Reader::finished() {
    out.fences = std::make_shared<const std::vector<Fence>>(std::move(fences));
    return out.finished();
}

}  // namespace qutuner
