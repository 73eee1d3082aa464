// The Python face of the checking kernels; _native.pyi documents it.
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <bit>

#include "verify/chains.hpp"
#include "verify/dense.hpp"
#include "verify/diagram.hpp"
#include "verify/miter.hpp"
#include "verify/pauli.hpp"

namespace py = pybind11;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using State = Array<std::complex<double>>;
using ControlledRow = std::tuple<Wires, int, std::array<std::complex<double>, 4>>;

Gates gates_of(const Array<double>& rows) {
    return {reinterpret_cast<const Gate*>(rows.data()), size_t(rows.size()) * sizeof(double) / sizeof(Gate)};
}

State to_array(const Amplitudes& values) {
    return State(values.size(), reinterpret_cast<const std::complex<double>*>(values.data()));
}

}  // namespace

void bind_listing(py::module_& module);

PYBIND11_MODULE(_native, module) {
    static py::handle out_of_budget = py::exception<OutOfBudget>(module, "OutOfBudget").release();
    py::register_local_exception_translator([](std::exception_ptr raised) {
        try {
            if (raised) std::rethrow_exception(raised);
        } catch (const OutOfBudget&) {
            py::set_error(out_of_budget, "the work limit or the deadline was reached");
        }
    });

    py::class_<Budget>(module, "Budget", py::module_local())
        .def(py::init<double, std::optional<double>>())
        .def_readonly("work", &Budget::work)
        .def("spend", &Budget::spend);
    bind_listing(module);

    py::class_<Fused>(module, "Fused", py::module_local())
        .def(py::init([](const Array<double>& gates, int width, Budget& budget) {
            return fuse(gates_of(gates), width, budget);
        }))
        .def("fold_known", &fold_known)
        .def("light_cone", &light_cone)
        .def("inverse", &inverse)
        .def("follow",
             [](const Fused& circuit, int wire, bool with_x, Budget& budget) {
                 Arrival arrival = follow(circuit, wire, with_x, budget);
                 return std::tuple{arrival.wire, arrival.infidelity, arrival.final};
             })
        .def("entangled_lines",
             [](const Fused& circuit) {
                 std::set<int> lines;
                 for (const Block& block : circuit.blocks)
                     if (block.wires.size() > 1) lines.insert(block.wires.begin(), block.wires.end());
                 return lines;
             })
        .def("dense_cost",
             [](const Fused& circuit, const Wires& wanted) {
                 DenseCost cost = dense_cost(circuit, wanted);
                 return std::pair{cost.bits, cost.work};
             })
        .def("simulate",
             [](const Fused& circuit, const Wires& wanted, Budget& budget) {
                 DenseState state = simulate_dense(circuit, wanted, budget);
                 return std::tuple{to_array(state.amplitudes), state.bit_of_wire, to_array(state.at_zero)};
             })
        .def("evolve", [](const Fused& circuit, const State& state, Budget& budget) {
            auto first = reinterpret_cast<const Complex*>(state.data());
            Amplitudes values(first, first + state.size());
            evolve(values, circuit, budget);
            return to_array(values);
        });

    py::class_<Miter>(module, "Miter", py::module_local())
        .def(py::init<const Fused&, const Fused&, double, Budget&>())
        .def_readonly("lost", &Miter::lost)
        .def("grow", &Miter::grow)
        .def("blocks_left", &Miter::blocks_left)
        .def("remainder", &Miter::remainder);

    py::class_<Chains>(module, "Chains", py::module_local())
        .def(py::init<const Fused&, Budget&>())
        .def_readonly("lost", &Chains::lost)
        .def_readonly("widest", &Chains::widest)
        .def("chance", &Chains::chance)
        .def("phase_of_zero", &Chains::phase_of_zero)
        .def("sample", &Chains::sample)
        .def("chances_of_one", &Chains::chances_of_one);

    module.def("departure_from_identity",
               [](const std::vector<ControlledRow>& rows, const std::vector<bool>& zero, Budget& budget) {
                   std::vector<ControlledGate> gates;
                   for (const auto& [controls, target, matrix] : rows)
                       gates.push_back({controls, target, std::bit_cast<std::array<Complex, 4>>(matrix)});
                   const Departure found = departure_from_identity(gates, zero, budget);
                   return std::tuple{found.phase, found.least, found.most};
               });

    module.def("compare_rotations",
               [](const Array<double>& first, const Array<double>& second, const std::vector<bool>& zero,
                  const std::vector<std::tuple<bool, int, int>>& pairs, bool phased, Budget& budget) {
                   std::vector<Observable> observables;
                   for (auto [is_x, a, b] : pairs) observables.push_back({is_x, a, b});
                   Proof proof = compare_rotations(gates_of(first), gates_of(second), zero, observables,
                                                   phased, budget);
                   return std::tuple{proof.same, proof.lost, proof.clifford, proof.phase};
               });
}
