// Qiskit's common gates in the operations of a listing. The rest go by their definitions, which is slower.
#include <unordered_map>

#include "verify/listing.hpp"

namespace {

constexpr double PI = HALF_TURN;

struct Writer {
    Listing& out;
    int a, b, c;
    std::span<const double> angles;

    void u(int wire, double theta, double phi, double lambda) const {
        out.add(Kind::EULER, {wire}, {lambda, theta, phi});
        out.phase += (phi + lambda) / 2;
    }
    void p(int wire, double angle) const { u(wire, 0, 0, angle); }
    void rz(int wire, double angle) const { out.add(Kind::EULER, {wire}, {angle}); }
    void ry(int wire, double angle) const { u(wire, angle, 0, 0); }
    void rx(int wire, double angle) const { u(wire, angle, -PI / 2, PI / 2); }
    void x(int wire) const { u(wire, PI, 0, PI); }
    void sx(double sign) const { rx(a, sign * PI / 2), out.phase += sign * PI / 4; }
    void cx(int control, int target) const { out.add(Kind::CX, {control, target}); }
    void zz(double angle) const { out.add(Kind::ZZ, {a, b}, {angle}); }
    void crz(double angle) const { rz(b, angle / 2), zz(-angle / 2); }
    void cp(double angle) const { p(a, angle / 2), crz(angle); }
    void xx(double angle) const { cx(a, b), rx(a, angle), cx(a, b); }
    void yy(double angle) const { rx(a, PI / 2), rx(b, PI / 2), zz(angle), rx(a, -PI / 2), rx(b, -PI / 2); }
};

struct Rule {
    size_t wires, angles;
    void (*write)(const Writer&);
};

using W = const Writer&;

const std::unordered_map<std::string_view, Rule> RULES{
    {"global_phase", {0, 1, [](W w) { w.out.phase += w.angles[0]; }}},
    {"id", {1, 0, [](W w) { w.p(w.a, 0); }}},
    {"x", {1, 0, [](W w) { w.x(w.a); }}},
    {"y", {1, 0, [](W w) { w.u(w.a, PI, PI / 2, PI / 2); }}},
    {"z", {1, 0, [](W w) { w.p(w.a, PI); }}},
    {"h", {1, 0, [](W w) { w.u(w.a, PI / 2, 0, PI); }}},
    {"s", {1, 0, [](W w) { w.p(w.a, PI / 2); }}},
    {"sdg", {1, 0, [](W w) { w.p(w.a, -PI / 2); }}},
    {"t", {1, 0, [](W w) { w.p(w.a, PI / 4); }}},
    {"tdg", {1, 0, [](W w) { w.p(w.a, -PI / 4); }}},
    {"sx", {1, 0, [](W w) { w.sx(1); }}},
    {"sxdg", {1, 0, [](W w) { w.sx(-1); }}},
    {"p", {1, 1, [](W w) { w.p(w.a, w.angles[0]); }}},
    {"u1", {1, 1, [](W w) { w.p(w.a, w.angles[0]); }}},
    {"rx", {1, 1, [](W w) { w.rx(w.a, w.angles[0]); }}},
    {"ry", {1, 1, [](W w) { w.ry(w.a, w.angles[0]); }}},
    {"rz", {1, 1, [](W w) { w.rz(w.a, w.angles[0]); }}},
    {"r", {1, 2, [](W w) { w.u(w.a, w.angles[0], w.angles[1] - PI / 2, PI / 2 - w.angles[1]); }}},
    {"u2", {1, 2, [](W w) { w.u(w.a, PI / 2, w.angles[0], w.angles[1]); }}},
    {"u", {1, 3, [](W w) { w.u(w.a, w.angles[0], w.angles[1], w.angles[2]); }}},
    {"u3", {1, 3, [](W w) { w.u(w.a, w.angles[0], w.angles[1], w.angles[2]); }}},
    {"cx", {2, 0, [](W w) { w.cx(w.a, w.b); }}},
    {"cz", {2, 0, [](W w) { w.out.add(Kind::CZ, {w.a, w.b}); }}},
    {"swap", {2, 0, [](W w) { w.out.add(Kind::SWAP, {w.a, w.b}); }}},
    {"ecr", {2, 0, [](W w) { w.p(w.a, PI / 2), w.rx(w.b, PI / 2), w.cx(w.a, w.b), w.x(w.a); }}},
    {"cp", {2, 1, [](W w) { w.cp(w.angles[0]); }}},
    {"cu1", {2, 1, [](W w) { w.cp(w.angles[0]); }}},
    {"crz", {2, 1, [](W w) { w.crz(w.angles[0]); }}},
    {"cry", {2, 1, [](W w) { w.rx(w.b, PI / 2), w.crz(w.angles[0]), w.rx(w.b, -PI / 2); }}},
    {"crx", {2, 1, [](W w) { w.ry(w.b, -PI / 2), w.crz(w.angles[0]), w.ry(w.b, PI / 2); }}},
    {"rzz", {2, 1, [](W w) { w.zz(w.angles[0]); }}},
    {"rxx", {2, 1, [](W w) { w.xx(w.angles[0]); }}},
    {"ryy", {2, 1, [](W w) { w.yy(w.angles[0]); }}},
    {"rzx", {2, 1, [](W w) { w.ry(w.b, -PI / 2), w.zz(w.angles[0]), w.ry(w.b, PI / 2); }}},
    {"xx_plus_yy",
     {2, 2,
      [](W w) {
          w.rz(w.a, w.angles[1]), w.xx(w.angles[0] / 2), w.yy(w.angles[0] / 2), w.rz(w.a, -w.angles[1]);
      }}},
    {"ccx", {3, 0, [](W w) { w.out.add(Kind::CCX, {w.a, w.b, w.c}); }}},
    {"ccz", {3, 0, [](W w) { w.out.add(Kind::CCZ, {w.a, w.b, w.c}); }}},
    {"cswap", {3, 0, [](W w) { w.cx(w.c, w.b), w.out.add(Kind::CCX, {w.a, w.b, w.c}), w.cx(w.c, w.b); }}},
};

}  // namespace

bool Listing::add_standard(std::string_view name, std::span<const int> wires,
                           std::span<const double> angles) {
    const auto found = RULES.find(name);
    if (found == RULES.end() || found->second.wires != wires.size() || found->second.angles != angles.size())
        return false;
    auto wire = [&](size_t leg) { return leg < wires.size() ? wires[leg] : 0; };
    found->second.write({*this, wire(0), wire(1), wire(2), angles});
    // A long sum would lose the digits that the check needs.
    if (std::abs(phase) > 1e3) phase = std::remainder(phase, 2 * PI);
    return true;
}
