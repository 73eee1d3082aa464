#include <pybind11/complex.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <map>

#include "boundaries.hpp"
#include "native_gates.hpp"
#include "router.hpp"
#include "schedule.hpp"
#include "simplify.hpp"
#include "windows.hpp"

namespace py = pybind11;

namespace {

// `matrix` is a one-qubit unitary, row by row.
Rotation rotation_of(const std::array<std::complex<double>, 4>& matrix) {
    auto phase = std::sqrt(matrix[0] * matrix[3] - matrix[1] * matrix[2]);
    double diagonal = std::arg(matrix[3] / phase), off_diagonal = std::arg(matrix[2] / phase);
    double tilt = 2 * std::atan2(std::abs(matrix[2]), std::abs(matrix[3]));
    return Rotation::about(Z, diagonal + off_diagonal) * Rotation::about(Y, tilt) *
           Rotation::about(Z, diagonal - off_diagonal);
}

py::list as_tuples(const std::vector<Instruction>& instructions) {
    py::list out;
    for (const auto& step : instructions)
        out.append(py::make_tuple(step.name, step.qubits, step.angles, step.reference));
    return out;
}

void add_fence(Circuit& circuit, const std::string& name, std::vector<int> qubits, std::vector<int> clbits,
               int number) {
    static const std::map<std::string, Kind> kinds{
        {"measure", Kind::MEASURE}, {"reset", Kind::RESET}, {"barrier", Kind::BARRIER}};
    Kind kind = kinds.contains(name) ? kinds.at(name) : Kind::OPAQUE;
    circuit.gates.push_back({kind, std::move(qubits), {}, {}, number, std::move(clbits)});
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    py::class_<Circuit>(module, "Circuit")
        .def(py::init<int, int>())
        .def_readonly("ends", &Circuit::ends)
        .def("cost", &Circuit::cost)
        .def("turn", [](Circuit& c, int qubit, int axis, double angle,
                        int symbol) { c.turn(qubit, axis, {angle, symbol}); })
        .def("unitary", [](Circuit& c, int qubit,
                           std::array<std::complex<double>, 4> m) { c.local(qubit, rotation_of(m)); })
        .def("h", [](Circuit& c, int qubit) { c.local(qubit, Rotation::hadamard()); })
        .def("cx", &Circuit::cx)
        .def("cz", &Circuit::cz)
        .def("zz", [](Circuit& c, int a, int b, double angle,
                      int symbol) { c.gates.push_back({Kind::ZZ, {a, b}, {angle, symbol}}); })
        .def("ccz", [](Circuit& c, int a, int b, int t) { c.gates.push_back({Kind::CCZ, {a, b, t}}); })
        .def("swap", [](Circuit& c, int a, int b) { c.gates.push_back({Kind::SWAP, {a, b}}); })
        .def("fence", &add_fence);
    py::class_<Coupling>(module, "Coupling")
        .def(py::init<int, const std::vector<std::tuple<int, int, double>>&>())
        .def_readonly("sites", &Coupling::sites);
    py::class_<Basis>(module, "Basis").def(py::init<std::string, std::set<std::pair<int, int>>, double>());
    py::class_<Routed>(module, "Routed")
        .def_readonly("circuit", &Routed::circuit)
        .def_readonly("starts", &Routed::starts);

    module.def("simplified", &simplified);
    module.def("rescheduled", &rescheduled);
    module.def("folded", &folded);
    module.def("without_swaps", &without_swaps);
    module.def("with_pairs_mirrored", &with_pairs_mirrored);
    module.def("with_windows_resynthesised", &with_windows_resynthesised);
    module.def("with_known_states_used", &with_known_states_used);
    module.def("without_unobserved", &without_unobserved);
    module.def("route_by_swaps", &route_by_swaps);
    module.def("route_by_synthesis", &route_by_synthesis);
    module.def("generic_instructions",
               [](const Circuit& circuit) { return as_tuples(generic_instructions(circuit)); });
    module.def("native_instructions",
               [](const Circuit& circuit, const Basis& basis, bool from_zero, int sweeps, uint64_t seed) {
                   return as_tuples(native_instructions(circuit, basis, from_zero, sweeps, seed));
               });
}
