// Reads and writes Qiskit's circuits in bulk, through its C API. The functions are found at run time, so
// one build serves every release of Qiskit.
#pragma once

#include <pybind11/pybind11.h>

#include <functional>
#include <map>

#include "ir/listing.hpp"
#include "ir/reader.hpp"

namespace qutuner {

class Qiskit {
public:
    // The addresses of functions, and the values of `QkGate` and `QkOperationKind`, by name.
    explicit Qiskit(const std::map<std::string, uintptr_t>& table);

    // `symbols_at(index)` numbers the free angles of an instruction, with -1 for the others.
    // `read_other(index)` gets each instruction that has no rule. A definition is read with `is_inner`, and
    // keeps its gate's window.
    // `keeps_readout(index, number)` says whether a measurement or reset is to come back through
    // `write_other`.
    void read(pybind11::handle data, Reader& reader, const std::vector<int>& wire_of, bool is_inner,
              const std::function<std::vector<int>(size_t)>& symbols_at,
              const std::function<void(size_t)>& read_other,
              const std::function<bool(size_t, int)>& keeps_readout) const;

    // `write_other(name, wires, factor, number)` gets each gate with a free angle, and each fence but
    // measurements and resets, which has no name.
    using WriteOther = std::function<void(const char*, std::vector<int>, double, int)>;
    void write(pybind11::handle data, const Listing& listing, const WriteOther& write_other) const;

    // The instructions as bytes, and the places of those that it leaves a gap for, which `append_other`
    // fills.
    std::pair<pybind11::bytes, std::vector<size_t>> dump(
        pybind11::handle data, const std::map<std::string, uint8_t>& gate_codes) const;
    void load(pybind11::handle data, std::string_view bytes, const std::function<void()>& append_other) const;

    // A record of fixed size for each instruction, as `ir/outline.py` reads them.
    pybind11::bytes outline(pybind11::handle data, const std::map<std::string, uint8_t>& gate_codes) const;

private:
    struct View {
        const char* name;
        const uint32_t *qubits, *clbits;
        const char* params;
        size_t name_len;
        uint32_t num_qubits, num_clbits;
        size_t num_params;
    };
    void* (*borrow)(PyObject*);
    size_t (*length)(const void*);
    uint8_t (*kind_at)(const void*, size_t);
    void (*view_at)(const void*, size_t, View*);
    size_t (*param_stride)();
    double (*as_real)(const void*);
    uint32_t (*add_gate)(void*, uint8_t, const uint32_t*, const double*);
    uint32_t (*add_measure)(void*, uint32_t, uint32_t);
    uint32_t (*add_reset)(void*, uint32_t);
    uint8_t gate_kind, measure_kind, reset_kind;
    std::array<uint8_t, int(Op::FENCE)> codes{};

    void* borrowed(pybind11::handle data) const;
};

}  // namespace qutuner
