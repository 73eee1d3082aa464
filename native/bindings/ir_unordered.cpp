// The routers of routing/unordered.hpp; _native.pyi documents them.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "routing/unordered.hpp"

namespace py = pybind11;
using namespace qutuner;

void bind_unordered(py::module_& module) {
    using Terms = std::vector<std::tuple<std::string, std::vector<int>, double>>;
    py::class_<TrotterStep>(module, "TrotterStep")
        .def(py::init([](int fence, const Terms& terms, double factor, int symbol, bool is_free) {
            TrotterStep step{fence, {}, is_free};
            for (const auto& [letters, legs, angle] : terms)
                step.terms.push_back({letters, legs, {angle * factor, symbol}});
            return step;
        }));
    py::class_<Ordered>(module, "Ordered")
        .def_readonly("circuit", &Ordered::circuit)
        .def_readonly("orders", &Ordered::orders);
    module.def("order_by_swaps", &order_by_swaps);
    module.def("order_by_synthesis", &order_by_synthesis);
}
