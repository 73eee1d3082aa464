// Listings and their replay, and the reading of Qiskit's circuits through its C API.
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "verify/link.hpp"

namespace py = pybind11;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
    return {array.data(), size_t(array.size())};
}

// Qiskit is not linked: Python gives the addresses of these functions. The types follow qiskit/types.h.
class Reader {
    enum : uint8_t { STANDARD_GATE = 0, MEASURE = 3, RESET = 4 };
    struct View {
        const char* name;
        const uint32_t *qubits, *clbits;
        const char* params;
        size_t name_len;
        uint32_t num_qubits, num_clbits;
        size_t num_params;
    };

    void* (*borrow)(PyObject*);
    size_t (*count)(const void*);
    uint8_t (*kind_of)(const void*, size_t);
    void (*view_of)(const void*, size_t, View*);
    double (*as_real)(const void*);
    size_t (*stride)();

public:
    explicit Reader(const std::function<uintptr_t(const char*)>& address_of) {
        auto find = [&]<class Function>(Function& function, const char* name) {
            function = reinterpret_cast<Function>(address_of(name));
        };
        find(borrow, "qk_circuit_borrow_from_python"), find(count, "qk_circuit_num_instructions");
        find(kind_of, "qk_circuit_instruction_kind"), find(view_of, "qk_circuit_view_instruction");
        find(as_real, "qk_param_as_real"), find(stride, "qk_param_stride");
    }

    void read(Listing& out, py::handle data, const Wires& wires, const Wires& bits, bool is_outermost,
              const py::function& add_other, Budget& budget) const {
        constexpr double WORK = 100;
        const void* circuit = borrow(data.ptr());
        if (!circuit) throw py::error_already_set();
        const size_t size = count(circuit), step = stride();
        if (is_outermost) out.operations.reserve(size);
        Wires on;
        std::vector<double> angles;
        for (size_t index = 0; index < size; ++index) {
            budget.spend(WORK);
            if (is_outermost) out.origin = int(index);
            const uint8_t kind = kind_of(circuit, index);
            if (kind != STANDARD_GATE && kind != MEASURE && kind != RESET) {
                add_other(index);
                continue;
            }
            View view;
            view_of(circuit, index, &view);
            on.clear(), angles.clear();
            for (uint32_t i = 0; i < view.num_qubits; ++i) on.push_back(wires.at(view.qubits[i]));
            for (size_t i = 0; i < view.num_params; ++i) angles.push_back(as_real(view.params + i * step));
            if (kind == MEASURE)
                out.add_fence({Fence::MEASURE, on, {bits.at(view.clbits[0])}});
            else if (kind == RESET)
                out.add_fence({Fence::RESET, on, {}});
            else if (!out.add_standard({view.name, view.name_len}, on, angles))
                add_other(index);
        }
    }
};

auto as_tuple(const Replayed& replayed) {
    std::vector<std::tuple<int, int, Wires>> counterparts;
    for (const auto& [before, after, wires] : replayed.counterparts)
        counterparts.emplace_back(before, after, wires);
    return std::tuple{replayed.fault, replayed.lost, replayed.phase, counterparts};
}

}  // namespace

void bind_listing(py::module_& module) {
    py::class_<Listing>(module, "Listing", py::module_local())
        .def(py::init<int, int, Wires, Wires>())
        .def_readwrite("phase", &Listing::phase)
        .def_readonly("width", &Listing::width)
        .def_readonly("bits", &Listing::bits)
        .def_readonly("starts", &Listing::starts)
        .def_readonly("ends", &Listing::ends)
        .def("__len__", [](const Listing& listing) { return listing.operations.size(); })
        .def("add_fence", [](Listing& listing, int role, Wires wires,
                             Wires bits) { listing.add_fence({role, wires, bits}); })
        .def("add_snapshot",
             [](Listing& listing, const Array<uint8_t>& codes, const Array<int>& wires,
                const Array<int>& references, const Array<double>& values, const Array<double>& symbols,
                const std::function<void(int)>& add_other) {
                 listing.add_snapshot(
                     {span_of(codes), span_of(wires), span_of(references), span_of(values), span_of(symbols)},
                     add_other);
             })
        .def("fences",
             [](const Listing& listing) {
                 std::vector<std::tuple<size_t, int, Wires, Wires>> fences;
                 for (size_t index = 0; index < listing.operations.size(); ++index)
                     if (listing.operations[index].kind == Kind::OTHER) {
                         const Fence& fence = listing.fence_of(listing.operations[index]);
                         fences.emplace_back(index, fence.role, fence.wires, fence.bits);
                     }
                 return fences;
             })
        .def("rows", [](const Listing& listing, size_t begin, size_t end) {
            double lead = 0;
            const std::vector<Gate> rows = listing.rows(begin, end, lead);
            const std::vector<size_t> shape{rows.size(), sizeof(Gate) / sizeof(double)};
            return std::pair{Array<double>(shape, reinterpret_cast<const double*>(rows.data())), lead};
        });

    py::class_<Reader>(module, "Reader", py::module_local())
        .def(py::init<const std::function<uintptr_t(const char*)>&>())
        .def("read", &Reader::read);

    py::class_<Terms>(module, "Terms", py::module_local()).def(py::init<bool, bool, bool, double, bool>());

    module.def("replay_windows",
               [](const Listing& before, const Listing& after, const Array<int>& numbers_before,
                  const Array<int>& numbers, int change, const Terms& terms, Budget& budget) {
                   const Numbering numbering{numbers_by_origin(before, span_of(numbers_before)),
                                             numbers_by_origin(after, span_of(numbers))};
                   return as_tuple(replay_windows(before, after, numbering, Change(change), terms, budget));
               });
    module.def("replay_aligned",
               [](const Listing& before, const Listing& after, const Terms& terms, Budget& budget) {
                   return as_tuple(replay_aligned(before, after, terms, budget));
               });
    module.def("replay_rotations",
               [](const Listing& before, const Listing& after, const Terms& terms, Budget& budget) {
                   return as_tuple(replay_rotations(before, after, terms, budget));
               });
}
