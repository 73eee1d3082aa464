#include "ir/record.hpp"

#include <bit>

#include "ir/random.hpp"

namespace qutuner {

namespace {

// Seven bits to a byte.
void put(std::vector<uint8_t>& stream, uint64_t number) {
    for (; number >= 128; number >>= 7) stream.push_back(number | 128);
    stream.push_back(number);
}

uint64_t take(const uint8_t*& place) {
    for (uint64_t number = 0, shift = 0;; shift += 7)
        if (number |= uint64_t(*place & 127) << shift; *place++ < 128) return number;
}

// Each window is given by its signed distance from the last, beside the count of gates in none before it.
void put_windows(std::vector<uint8_t>& stream, const std::vector<int>& windows) {
    put(stream, windows.size());
    int last = 0, skipped = 0;
    for (int window : windows) {
        if (window < 0 && skipped < 7) {
            ++skipped;
            continue;
        }
        const int64_t step = window - last;
        put(stream, (window < 0 ? 0 : 1 + 2 * std::abs(step) - (step < 0)) << 3 | skipped);
        skipped = 0, last = window < 0 ? last : window;
    }
    put(stream, skipped);
}

std::vector<int> take_windows(const uint8_t*& place) {
    std::vector<int> windows(take(place), -1);
    for (size_t index = 0, last = 0;; ++index) {
        const uint64_t number = take(place), code = number >> 3;
        if ((index += number & 7) == windows.size()) return windows;
        if (code) windows[index] = last += code & 1 ? code / 2 : -(code / 2);
    }
}

bool has_values(Kind kind) { return kind <= Kind::RZ || kind == Kind::ZZ || kind >= Kind::BARRIER; }

}  // namespace

Record::Record(const Circuit& circuit)
    : previous(circuit.previous ? circuit.previous->record : nullptr),
      outline(circuit.qubits, circuit.clbits) {
    outline.pool = circuit.pool, outline.fences = circuit.fences, outline.account = circuit.account;
    outline.starts = circuit.starts, outline.ends = circuit.ends, outline.change = circuit.change;
    std::vector<int> recent(std::bit_ceil(std::min<size_t>(circuit.gates.size() + 1, 1 << 14)),
                            -1);  // Values, by hash.
    stream.reserve(6 * circuit.gates.size());
    put(stream, circuit.gates.size());
    for (const Gate& gate : circuit.gates) {
        stream.push_back(int(gate.kind) | gate.qubits.size() << 4 | gate.pinned << 6 |
                         (gate.reference >= 0) << 7);
        for (int qubit : gate.qubits) put(stream, qubit);
        if (gate.reference >= 0) put(stream, gate.reference);
        if (!has_values(gate.kind)) continue;
        // Values that differ only by the noise of arithmetic share a number.
        const Rotation& r = gate.rotation;
        auto coarse = [](const Rotation& of) {
            return std::array{of.w + 8, of.v[X] + 8, of.v[Y] + 8, of.v[Z] + 8};
        };
        uint64_t hash = 0;
        for (double part : coarse(r)) hash = mix(hash, std::bit_cast<uint64_t>(part));
        int& number = recent[hash & (recent.size() - 1)];
        const bool is_new = number < 0 || coarse(values[number]) != coarse(r);
        if (is_new) number = values.size(), values.push_back(r);
        put(stream, is_new ? 0 : number + 1);
    }
    put_windows(stream, circuit.windows), put_windows(stream, circuit.windows_before);
    stream.shrink_to_fit(), values.shrink_to_fit();
}

// A long chain would overflow the stack if each link freed the next.
Record::~Record() {
    while (previous.use_count() == 1) previous = RecordPtr(previous->previous);
}

Circuit Record::unpacked() const {
    Circuit out = outline;
    const uint8_t* place = stream.data();
    const size_t size = take(place);
    out.gates.reserve(size);
    for (size_t known = 0; out.gates.size() < size;) {
        const uint8_t header = *place++;
        Gate& gate = out.gates.emplace_back(Kind(header & 15), Qubits{});
        gate.pinned = header >> 6 & 1;
        for (int leg = 0; leg < (header >> 4 & 3); ++leg) gate.qubits.push_back(take(place));
        if (header >> 7) gate.reference = take(place);
        if (!has_values(gate.kind)) continue;
        const size_t number = take(place);
        gate.rotation = values[number ? number - 1 : known++];
    }
    out.windows = take_windows(place), out.windows_before = take_windows(place);
    return out;
}

}  // namespace qutuner
