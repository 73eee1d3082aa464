#include "verify/diagram.hpp"

#include "testing/test.hpp"

TEST(a_diagram_tells_a_ladder_from_a_gate_that_lacks_one_control) {
    constexpr int CONTROLS = 50, TARGET = 2 * CONTROLS - 1;
    constexpr std::array<Complex, 4> FLIP{{{0}, {1}, {1}, {0}}};
    std::vector<ControlledGate> gates;
    std::vector<bool> zero(TARGET + 1);
    Wires controls{0};
    for (int wire = 1; wire < TARGET; wire += 2)
        gates.push_back({{wire - 1, wire}, wire + 1, FLIP}), controls.push_back(wire), zero[wire + 1] = true;
    gates.push_back({{TARGET - 1}, TARGET, FLIP});
    for (int step = CONTROLS - 1; step-- > 0;) gates.push_back(ControlledGate(gates[step]));
    gates.push_back({controls, TARGET, FLIP});
    Budget budget(1e9, {});
    EXPECT(departure_from_identity(gates, zero, budget).most < 1e-8);
    gates.back().controls.pop_back();
    EXPECT(departure_from_identity(gates, zero, budget).least > 0.99);
}
