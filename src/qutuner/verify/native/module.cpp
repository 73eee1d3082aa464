// The Python face of the checking kernels; _native.pyi documents it.
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "dense.hpp"

namespace py = pybind11;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using State = Array<std::complex<double>>;

Gates gates_of(const Array<double>& rows) {
    return {reinterpret_cast<const Gate*>(rows.data()), size_t(rows.size()) * sizeof(double) / sizeof(Gate)};
}

State to_array(const Amplitudes& values) {
    return State(values.size(), reinterpret_cast<const std::complex<double>*>(values.data()));
}

}  // namespace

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

    py::class_<Fused>(module, "Fused", py::module_local())
        .def(py::init([](const Array<double>& gates, int width, Budget& budget) {
            return fuse(gates_of(gates), width, budget);
        }))
        .def("fold_known", &fold_known)
        .def("light_cone", &light_cone)
        .def("dense_cost",
             [](const Fused& circuit, const Wires& wanted) {
                 DenseCost cost = dense_cost(circuit, wanted);
                 return std::pair{cost.bits, cost.work};
             })
        .def("simulate",
             [](const Fused& circuit, const Wires& wanted, Budget& budget) {
                 DenseState state = simulate_dense(circuit, wanted, budget);
                 return std::tuple{to_array(state.amplitudes), state.bit_of_wire, state.zero_chance};
             })
        .def("evolve", [](const Fused& circuit, const State& state, Budget& budget) {
            auto first = reinterpret_cast<const Complex*>(state.data());
            Amplitudes values(first, first + state.size());
            evolve(values, circuit, budget);
            return to_array(values);
        });
}
