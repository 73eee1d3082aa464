// The finding of controlled gates that were written out; _native.pyi documents it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "rewrite/occurrences.hpp"
#include "rewrite/toffoli_recovery.hpp"

namespace py = pybind11;
using namespace qutuner;

void bind_recovery(py::module_& module) {
    module.def("with_toffolis_recovered", &with_toffolis_recovered);
    module.def("written_out_controls", [](const CircuitPtr& circuit, int widest) {
        std::vector<std::tuple<std::vector<int>, std::vector<int>, std::vector<double>>> all;
        for (const WrittenOut& found : written_out_controls(*circuit, widest))
            all.emplace_back(found.gates, found.wires, found.phases);
        return all;
    });
    py::class_<Skeleton>(module, "Skeleton")
        .def(py::init<CircuitPtr>())
        .def("occurrences", [](const Skeleton& skeleton, const Skeleton& pattern) {
            std::vector<std::tuple<std::vector<int>, std::vector<int>, double>> all;
            for (const Occurrence& found : skeleton.occurrences(pattern))
                all.emplace_back(found.gates, found.wires, found.rounded);
            return all;
        });
}
