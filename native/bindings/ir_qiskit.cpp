#include "bindings/qiskit.hpp"

namespace qutuner {

Qiskit::Qiskit(const std::map<std::string, uintptr_t>& table)
    : gate_kind(table.at("Gate")), measure_kind(table.at("Measure")), reset_kind(table.at("Reset")) {
    auto find = [&]<class Function>(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(table.at(name));
    };
    find(borrow, "qk_circuit_borrow_from_python"), find(length, "qk_circuit_num_instructions");
    find(kind_at, "qk_circuit_instruction_kind"), find(view_at, "qk_circuit_view_instruction");
    find(param_stride, "qk_param_stride"), find(as_real, "qk_param_as_real");
    find(add_gate, "qk_circuit_gate"), find(add_measure, "qk_circuit_measure"),
        find(add_reset, "qk_circuit_reset");
    const std::pair<Op, const char*> NAMES[] = {{Op::RZ, "RZ"},   {Op::SX, "SX"},    {Op::X, "X"},
                                                {Op::CZ, "CZ"},   {Op::CX, "CX"},    {Op::ECR, "ECR"},
                                                {Op::U, "U"},     {Op::RZZ, "RZZ"},  {Op::CCZ, "CCZ"},
                                                {Op::CCX, "CCX"}, {Op::SWAP, "Swap"}};
    for (auto [op, name] : NAMES) codes[int(op)] = table.at(name);
}

void* Qiskit::borrowed(pybind11::handle data) const {
    void* circuit = borrow(data.ptr());
    if (!circuit) throw pybind11::error_already_set();
    return circuit;
}

void Qiskit::read(pybind11::handle data, Reader& reader, const std::vector<int>& wire_of, bool is_inner,
                  const std::function<std::vector<int>(size_t)>& symbols_at,
                  const std::function<void(size_t)>& read_other,
                  const std::function<bool(size_t, int)>& keeps_readout) const {
    constexpr size_t MOST = 4;  // Qubits or angles of a standard gate that has a rule.
    const void* circuit = borrowed(data);
    const size_t stride = param_stride(), size = length(circuit);
    if (!is_inner) reader.out.gates.reserve(size), reader.out.windows.reserve(size);
    for (size_t index = 0; index < size; ++index) {
        if (!is_inner) reader.out.window = index;
        const uint8_t kind = kind_at(circuit, index);
        const bool is_readout = !is_inner && (kind == measure_kind || kind == reset_kind);
        View view{};
        if (kind == gate_kind || is_readout) view_at(circuit, index, &view);
        if (!view.name || view.num_qubits > MOST || view.num_params > MOST) {
            read_other(index);
            continue;
        }
        int qubits[MOST];
        for (size_t leg = 0; leg < view.num_qubits; ++leg) qubits[leg] = wire_of.at(view.qubits[leg]);
        if (is_readout) {
            reader.add_fence(kind == measure_kind ? Kind::MEASURE : Kind::RESET, {qubits, 1},
                             {.clbits{view.clbits, view.clbits + view.num_clbits},
                              .is_labelled = keeps_readout(index, reader.fence_count())});
            continue;
        }
        Angle angles[MOST];
        bool has_symbols = false;
        for (size_t place = 0; place < view.num_params; ++place)
            has_symbols |= std::isnan(angles[place].value = as_real(view.params + place * stride));
        if (has_symbols)
            for (int place = 0; int symbol : symbols_at(index))
                if (Angle& angle = angles[place++]; symbol >= 0) angle = {1, symbol};
        if (!reader.add_gate({view.name, view.name_len}, qubits, angles)) read_other(index);
    }
}

void Qiskit::write(pybind11::handle data, const Listing& listing, const WriteOther& write_other) const {
    void* out = borrowed(data);
    const Circuit& circuit = *listing.circuit;
    for (const auto& [op, wires, reference, first_angle] : listing.instructions) {
        const uint32_t qubits[] = {uint32_t(wires[0]), uint32_t(wires[1]), uint32_t(wires[2])};
        const double* angles = listing.angles.data() + first_angle;
        uint32_t failure = 0;
        const bool is_readout = op == Op::MEASURE || op == Op::RESET;
        const Fence* fence = is_readout ? &(*circuit.fences)[circuit.gates[reference].reference] : nullptr;
        if (reference < 0) {
            failure = add_gate(out, codes[int(op)], qubits, angles);
        } else if (op == Op::MEASURE && !fence->is_labelled) {
            failure = add_measure(out, qubits[0], fence->clbits[0]);
        } else if (op == Op::RESET && !fence->is_labelled) {
            failure = add_reset(out, qubits[0]);
        } else if (op == Op::FENCE || is_readout) {
            const auto on = circuit.qubits_of(circuit.gates[reference]);
            write_other("", {on.begin(), on.end()}, 0, circuit.gates[reference].reference);
        } else {
            write_other(op == Op::RZ ? "rz" : "rzz", {wires, wires + 1 + (op == Op::RZZ)}, *angles,
                        reference);
        }
        if (failure)
            throw std::runtime_error("Qiskit refused an instruction, with code " + std::to_string(failure));
    }
}

}  // namespace qutuner
