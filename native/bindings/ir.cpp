// The Python face of the circuit form and its kernels; _native.pyi documents it.
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/qiskit.hpp"
#include "ir/cost.hpp"
#include "ir/record.hpp"
#include "rewrite/gauge.hpp"
#include "rewrite/link_annealing.hpp"
#include "rewrite/numerical_windows.hpp"
#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"
#include "routing/router.hpp"
#include "synthesis/instantiation.hpp"
#include "synthesis/network.hpp"

namespace py = pybind11;
using namespace qutuner;

namespace {

std::optional<double> phase_of_identity(const Circuit& circuit) {
    Network network(circuit.qubits);
    const std::vector<int> own = identity_permutation(circuit.qubits);
    for (const Gate& gate : circuit.gates) network.add(gate, own);
    network.account.phase += circuit.account.phase;
    return network.terms.empty() ? network.phase_over(Network(circuit.qubits)) : std::nullopt;
}

double refitted_distance(const Circuit& circuit, uint64_t seed) {
    const Ansatz wanted = Ansatz::of(circuit.qubits, circuit.gates);
    Random random(seed);
    Ansatz guess = Ansatz::on(circuit.qubits, wanted.pairs(), random);
    const auto fitter = Instantiator::on(circuit.qubits);
    fitter->aim_at(wanted, identity_permutation(circuit.qubits));
    return fitter->fit(guess).distance;
}

// The arrays of the checker's `Snapshot`, and the number and qubits of each operation that it calls other.
py::tuple arrays_of(const Circuit& circuit) {
    const py::ssize_t size = circuit.gates.size();
    py::array_t<uint8_t> codes(size);
    py::array_t<int32_t> wires({size, py::ssize_t(3)}), references(size);
    py::array_t<double> values({size, py::ssize_t(4)});
    std::vector<std::pair<int, std::vector<int>>> others;
    uint8_t* code = codes.mutable_data();
    int32_t *wire = wires.mutable_data(), *reference = references.mutable_data();
    double* value = values.mutable_data();
    for (const Gate& gate : circuit.gates) {
        const bool is_other = gate.kind >= Kind::BARRIER;
        *code++ = uint8_t(std::min(gate.kind, Kind::BARRIER));
        *reference++ = is_other ? others.size() : gate.is_fence() ? -1 : gate.reference;
        for (int leg = 0; leg < 3; ++leg) *wire++ = gate.qubits[leg];
        if (gate.kind == Kind::MEASURE) wire[-2] = (*circuit.fences)[gate.reference].clbits[0];
        *value++ = gate.rotation.w;
        for (double part : gate.rotation.v) *value++ = part;
        if (is_other)
            others.emplace_back(gate.reference, std::vector<int>(circuit.qubits_of(gate).begin(),
                                                                 circuit.qubits_of(gate).end()));
    }
    auto as_array = [](const std::vector<int>& numbers) {
        return py::array_t<int32_t>(numbers.size(), numbers.data());
    };
    return py::make_tuple(codes, wires, values, references, others, as_array(circuit.windows_before),
                          as_array(circuit.windows));
}

std::vector<int> symbols_in(const Circuit& circuit) {
    std::vector<int> symbols;
    for (const Gate& gate : circuit.gates)
        if (gate.is_free()) symbols.push_back(gate.reference);
    return symbols;
}

void bind_circuits(py::module_& module) {
    py::classh<Circuit>(module, "Circuit")
        .def_readonly("qubits", &Circuit::qubits)
        .def_readonly("starts", &Circuit::starts)
        .def_readonly("ends", &Circuit::ends)
        .def_property_readonly("record", [](const Circuit& c) { return c.record; })
        .def_property_readonly("change", [](const Circuit& c) { return int(c.change); })
        .def_property_readonly("phase", [](const Circuit& c) { return c.account.phase; })
        .def_property_readonly("rounded", [](const Circuit& c) { return c.account.rounded; })
        .def_property_readonly("is_annealed", [](const Circuit& c) { return c.form == Circuit::ANNEALED; })
        .def_property_readonly("size", [](const Circuit& c) { return c.gates.size(); })
        .def("cost", &Circuit::cost)
        .def("is_like", &Circuit::is_like)
        .def_property_readonly("has_toffolis",
                               [](const Circuit& c) { return c.has(Kind::CCX) || c.has(Kind::CCZ); })
        .def("symbols", &symbols_in)
        .def("arrays", &arrays_of);
    py::classh<Record>(module, "Record")
        .def_property_readonly("previous", [](const Record& record) { return record.previous; })
        .def_property_readonly("bytes", &Record::bytes)
        .def("unpacked", &Record::unpacked);
    py::class_<Reader>(module, "Reader")
        .def(py::init([](int clbits, bool pins_rzz, std::vector<int> starts, std::vector<int> ends,
                         double rounded, double allowance) {
            Reader reader(starts.size(), clbits, pins_rzz);
            reader.out.starts = std::move(starts), reader.out.ends = std::move(ends);
            reader.out.account = {0, rounded, allowance};
            return reader;
        }))
        .def_readonly("symbol_phases", &Reader::symbol_phases)
        .def("shift", [](Reader& reader, double phase, int symbol) { reader.shift({phase, symbol}); })
        .def("add_fence",
             [](Reader& reader, bool is_barrier, const std::vector<int>& qubits, std::vector<int> clbits,
                std::pair<int, int> legs) {
                 return reader.add_fence(is_barrier ? Kind::BARRIER : Kind::OPAQUE, qubits,
                                         {std::move(clbits), legs.first, legs.second});
             })
        .def("finished", &Reader::finished);
    py::class_<Listing>(module, "Listing")
        .def_property_readonly("phase", [](const Listing& listing) { return wrapped(listing.account.phase); })
        .def_property_readonly("rounded", [](const Listing& listing) { return listing.account.rounded; })
        .def("cost", [](const Listing& listing, const Basis& basis) -> py::object {
            const auto cost = cost_of(listing, basis);
            return cost ? py::object(py::make_tuple(cost->two_qubit, cost->one_qubit, cost->depth,
                                                    cost->log_fidelity, false, cost->two_qubit_depth,
                                                    cost->distinct_layers, cost->duration_s,
                                                    cost->idle_log_fidelity))
                        : py::none();
        });
    py::class_<Qiskit>(module, "Qiskit")
        .def(py::init<const std::map<std::string, uintptr_t>&>())
        .def("dump", &Qiskit::dump)
        .def("load", &Qiskit::load)
        .def("outline", &Qiskit::outline)
        .def("read", &Qiskit::read)
        .def("write", &Qiskit::write);
    module.def("generic_listing", &generic_listing);
    module.def("in_cx_and_u", &in_cx_and_u);
    module.def("translated", &translated);
}

void bind_devices(py::module_& module) {
    py::class_<Coupling>(module, "Coupling")
        .def(py::init([](const std::vector<std::tuple<int, int, double, double>>& rows,
                         std::vector<double> pulse, std::vector<double> readout) {
            std::vector<Coupling::Edge> edges;
            for (auto [a, b, price, loss] : rows) edges.push_back({a, b, price, loss});
            return Coupling(pulse.size(), edges, {pulse, readout});
        }))
        .def("mind_idling",
             [](Coupling& coupling, std::vector<double> decay_rates, double gate_s, double pulse_s) {
                 decay_rates.resize(coupling.size);
                 coupling.noise.decay_rates = std::move(decay_rates);
                 coupling.noise.gate_s = gate_s, coupling.noise.pulse_s = pulse_s;
             })
        .def_readwrite("depth_weight", &Coupling::depth_weight)
        .def_readonly("sites", &Coupling::sites);
    py::class_<Basis>(module, "Basis")
        .def(py::init([](const std::string& entangler, double phase_price,
                         std::vector<std::vector<double>> losses,
                         const std::map<std::pair<int, int>, double>& by_pair) {
            const size_t size = losses.at(int(Op::RESET)).size();
            Basis basis{entangler == "cz"   ? Op::CZ
                        : entangler == "cx" ? Op::CX
                                            : Op::ECR,
                        phase_price, std::move(losses), std::vector<double>(size * size, NAN)};
            for (auto [pair, loss] : by_pair) basis.pair_losses.at(pair.first * size + pair.second) = loss;
            return basis;
        }))
        .def("set_times", [](Basis& basis, std::vector<std::vector<double>> durations,
                             const std::map<std::pair<int, int>, double>& by_pair,
                             std::vector<double> decay_rates) {
            basis.durations = std::move(durations), basis.decay_rates = std::move(decay_rates);
            basis.decay_rates.resize(basis.size()), basis.pair_durations.assign(basis.pair_losses.size(), 0);
            for (auto [pair, duration] : by_pair)
                basis.pair_durations.at(pair.first * basis.size() + pair.second) = duration;
        });
}

}  // namespace

void bind_recovery(py::module_& module);
void bind_unordered(py::module_& module);

PYBIND11_MODULE(_native, module) {
    bind_circuits(module), bind_devices(module), bind_recovery(module), bind_unordered(module);
    py::class_<Latitude>(module, "Latitude")
        .def(py::init<const Coupling&, bool, int, bool>(), py::keep_alive<1, 2>());
    py::class_<Work>(module, "Work")
        .def(py::init<double, int64_t, std::optional<double>>())
        .def_readonly("rewrites", &Work::rewrites)
        .def_property_readonly("stop", &Work::stop);

    module.def("phase_of_identity", &phase_of_identity);
    module.def("refitted_distance", &refitted_distance);
    module.def("lowered", &lowered);
    module.def("folded", &folded);
    module.def("without_swaps", &without_swaps);
    module.def("rescheduled", &rescheduled);
    module.def("with_toffolis_paired", &with_toffolis_paired);
    module.def("with_toffolis_merged", &with_toffolis_merged);
    module.def("with_free_pairs_gathered", &with_free_pairs_gathered);
    module.def("with_pairs_mirrored", &with_pairs_mirrored);
    module.def("with_pairs_merged", &with_pairs_merged);
    module.def("with_windows_resynthesised", &with_windows_resynthesised);
    module.def("with_links_annealed", &with_links_annealed);
    module.def("with_windows_rerouted", &with_windows_rerouted);
    module.def("with_windows_instantiated", &with_windows_instantiated);
    module.def("approximated", &approximated);
    module.def("with_qubits_restored", &with_qubits_restored);
    module.def("with_known_states_used", &with_known_states_used);
    module.def("without_unobserved", &without_unobserved);
    module.def("with_gauge_annealed", &with_gauge_annealed);
    module.def("route_by_swaps", &route_by_swaps);
    module.def("route_periodically", &route_periodically);
    module.def("route_by_synthesis", &route_by_synthesis);
    module.def("route_in_place", &route_in_place);
}
