// A circuit as it once stood, packed into about a tenth of the room. A chain of these is a certificate.
#pragma once

#include "ir/circuit.hpp"

namespace qutuner {

class Record {
public:
    RecordPtr previous;

    // `circuit.previous` must still be set.
    explicit Record(const Circuit& circuit);
    ~Record();

    // With its windows and those before it.
    Circuit unpacked() const;
    size_t bytes() const { return stream.size() + sizeof(Rotation) * values.size(); }

private:
    Circuit outline;  // All but the gates and windows.
    std::vector<uint8_t> stream;
    std::vector<Rotation> values;  // Those that the stream refers to by number.
};

}  // namespace qutuner
