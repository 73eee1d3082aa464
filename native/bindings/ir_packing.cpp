// A Qiskit circuit's plain instructions as bytes: for the trip between two processes of one build, or in
// outline.
#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "bindings/qiskit.hpp"

namespace qutuner {

namespace {

// What follows a header is its qubits, a measurement's bit, and its angles.
struct Header {
    enum : uint8_t { MEASURE = 253, RESET, OTHER };
    uint8_t code, qubits : 4, angles : 4;
};

// A free angle is NaN.
struct Outlined {
    int16_t code, qubits[3] = {-1, -1, -1};
    float angles[3] = {};
};

}  // namespace

pybind11::bytes Qiskit::outline(pybind11::handle data,
                                const std::map<std::string, uint8_t>& gate_codes) const {
    const std::unordered_map<std::string_view, uint8_t> code_of(gate_codes.begin(), gate_codes.end());
    const void* circuit = borrowed(data);
    const size_t stride = param_stride();
    std::vector<Outlined> all(length(circuit), {Header::OTHER});
    for (size_t index = 0; index < all.size(); ++index) {
        const uint8_t kind = kind_at(circuit, index);
        if (kind != gate_kind && kind != measure_kind && kind != reset_kind) continue;
        View view{};
        view_at(circuit, index, &view);
        const auto known = code_of.find({view.name, view.name_len});
        if (known == code_of.end() || view.num_qubits > 3) continue;
        Outlined& each = all[index];
        each.code = known->second;
        for (size_t leg = 0; leg < view.num_qubits; ++leg) each.qubits[leg] = int16_t(view.qubits[leg]);
        for (size_t place = 0; place < std::min<size_t>(view.num_params, 3); ++place)
            each.angles[place] = float(as_real(view.params + place * stride));
    }
    return {reinterpret_cast<const char*>(all.data()), all.size() * sizeof(Outlined)};
}

std::pair<pybind11::bytes, std::vector<size_t>> Qiskit::dump(
    pybind11::handle data, const std::map<std::string, uint8_t>& gate_codes) const {
    const std::unordered_map<std::string_view, uint8_t> code_of(gate_codes.begin(), gate_codes.end());
    const void* circuit = borrowed(data);
    const size_t stride = param_stride(), size = length(circuit);
    std::string bytes;
    std::vector<size_t> others;
    auto put = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); };
    for (size_t index = 0; index < size; ++index) {
        const uint8_t kind = kind_at(circuit, index);
        uint8_t code = kind == measure_kind ? Header::MEASURE
                       : kind == reset_kind ? Header::RESET
                                            : Header::OTHER;
        View view{};
        if (kind == gate_kind || code != Header::OTHER) view_at(circuit, index, &view);
        if (const auto known = code_of.find({view.name, view.name_len});
            kind == gate_kind && known != code_of.end())
            code = known->second;
        double angles[15];
        for (size_t place = 0; place < view.num_params; ++place)
            if (std::isnan(angles[place] = as_real(view.params + place * stride))) code = Header::OTHER;
        if (code == Header::OTHER) view = {}, others.push_back(index);
        put(Header{code, uint8_t(view.num_qubits), uint8_t(view.num_params)});
        for (size_t leg = 0; leg < view.num_qubits; ++leg) put(uint16_t(view.qubits[leg]));
        if (code == Header::MEASURE) put(view.clbits[0]);
        for (size_t place = 0; place < view.num_params; ++place) put(angles[place]);
    }
    return {bytes, others};
}

void Qiskit::load(pybind11::handle data, std::string_view bytes,
                  const std::function<void()>& append_other) const {
    void* out = borrowed(data);
    auto take = [&]<class T>(T value) {
        if (bytes.size() < sizeof value) throw std::length_error("a packed circuit is cut short");
        std::memcpy(&value, bytes.data(), sizeof value), bytes.remove_prefix(sizeof value);
        return value;
    };
    while (!bytes.empty()) {
        const Header header = take(Header{});
        uint32_t qubits[15]{}, failure = 0;
        double angles[15];
        for (int leg = 0; leg < header.qubits; ++leg) qubits[leg] = take(uint16_t{});
        for (int place = 0; place < header.angles; ++place) angles[place] = take(0.0);
        if (header.code == Header::OTHER)
            append_other();
        else if (header.code == Header::MEASURE)
            failure = add_measure(out, qubits[0], take(uint32_t{}));
        else
            failure = header.code == Header::RESET ? add_reset(out, qubits[0])
                                                   : add_gate(out, header.code, qubits, angles);
        if (failure)
            throw std::runtime_error("Qiskit refused an instruction, with code " + std::to_string(failure));
    }
}

}  // namespace qutuner
