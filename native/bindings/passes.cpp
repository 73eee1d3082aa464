#include <pybind11/complex.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <map>

#include "rewrite/boundaries.hpp"
#include "rewrite/native_gates.hpp"
#include "synthesis/network.hpp"
#include "routing/router.hpp"
#include "rewrite/schedule.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"

namespace py = pybind11;

namespace {

// `matrix` is a one-qubit unitary, row by row.
void add_unitary(Circuit& circuit, int qubit, const std::array<std::complex<double>, 4>& matrix) {
    const auto phase = std::sqrt(matrix[0] * matrix[3] - matrix[1] * matrix[2]);
    const auto diagonal = matrix[3] / phase, off_diagonal = matrix[2] / phase;
    circuit.local(qubit, {diagonal.real(), {-off_diagonal.imag(), off_diagonal.real(), diagonal.imag()}});
    circuit.account.phase += std::arg(phase);
}

py::tuple as_tuples(const Listing& listing) {
    py::list out;
    for (const auto& step : listing.instructions)
        out.append(py::make_tuple(step.name, step.qubits, step.angles, step.reference));
    return py::make_tuple(out, wrapped(listing.account.phase), listing.account.rounded);
}

std::optional<double> phase_of_identity(const Circuit& circuit) {
    if (circuit.qubits > MAX_NETWORK_QUBITS) return std::nullopt;
    Network network(circuit.qubits);
    const std::vector<int> own = identity_permutation(circuit.qubits);
    for (const Gate& gate : circuit.gates) network.add(gate, own);
    network.account.phase += circuit.account.phase;
    return network.terms.empty() ? network.phase_over(Network(circuit.qubits)) : std::nullopt;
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
        .def(py::init([](int qubits, int clbits, double allowance) {
            Circuit circuit(qubits, clbits);
            circuit.account.allowance = allowance;
            return circuit;
        }))
        .def_readonly("ends", &Circuit::ends)
        .def("cost", &Circuit::cost)
        .def("turn", [](Circuit& c, int qubit, int axis, double angle,
                        int symbol) { c.turn(qubit, axis, {angle, symbol}); })
        .def("unitary", &add_unitary)
        .def("h",
             [](Circuit& c, int qubit) { c.local(qubit, Rotation::hadamard()), c.account.phase += QUARTER; })
        .def("cx", &Circuit::cx)
        .def("cz", &Circuit::cz)
        .def("zz", [](Circuit& c, int a, int b, double angle, int symbol,
                      bool pinned) { c.gates.push_back({Kind::ZZ, {a, b}, {angle, symbol, pinned}}); })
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

    module.def("phase_of_identity", &phase_of_identity);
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
