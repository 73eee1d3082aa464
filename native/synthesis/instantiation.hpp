// Fits the angles of a small circuit to a unitary, by Levenberg and Marquardt's method.
//
// The fit uses only arithmetic and square roots, so it takes the same path on every processor.
#pragma once

#include <memory>

#include "ir/circuit.hpp"
#include "ir/random.hpp"

namespace qutuner {

// CZ gates, with a turn about Z and one about X before each leg and at the end, and a last one about Z.
struct Ansatz {
    struct Step {
        enum Type : uint8_t { TURN_Z, TURN_X, CZ } type;
        uint8_t a, b = 0;
        bool is_fixed = false;
        double cosine = 1, sine = 0;  // Of half the angle.

        void move(double across, double up) {
            cosine += across, sine += up;
            const double size = length(cosine, sine);
            cosine /= size, sine /= size;
        }
        void shake(double reach, Random& random) {
            const double across = random.between(-reach, reach);
            move(across, random.between(-reach, reach));
        }
        Rotation rotation() const {
            return {cosine, {type == TURN_X ? sine : 0, 0, type == TURN_Z ? sine : 0}};
        }
    };
    using Pair = std::pair<int, int>;

    int qubits = 0;
    std::vector<Step> steps;

    // With angles at random.
    static Ansatz on(int qubits, std::span<const Pair> pairs, Random& random);
    // The same as these gates, which are CZ and LOCAL.
    static Ansatz of(int qubits, std::span<const Gate> gates);

    std::vector<Pair> pairs() const;
    void append_to(Circuit& out) const;
};

// On 2 to 4 qubits. It allocates only when it meets a longer ansatz than before.
class Instantiator {
public:
    static constexpr int MOST_QUBITS = 4;
    static constexpr double EXACT = 1e-11;

    struct Fit {
        double distance;  // A bound in operator norm, once the ansatz is given the phase.
        double phase;
    };
    double work = 0;  // In nominal microseconds.

    static std::unique_ptr<Instantiator> on(int qubits);
    virtual ~Instantiator() = default;

    // From now on, output `i` of an ansatz is to be output `outputs[i]` of this one.
    virtual void aim_at(const Ansatz& wanted, std::span<const int> outputs) = 0;
    // Stops once it is exact, or has stopped getting nearer.
    virtual Fit fit(Ansatz& ansatz, int most_steps = 80) = 0;

    // Fixes as many angles at right angles as can be with a distance of at most `allowed`, since a device
    // needs fewer gates for those.
    Fit square_off(Ansatz& ansatz, double allowed);
};

}  // namespace qutuner
