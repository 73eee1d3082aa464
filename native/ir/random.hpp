// The standard distributions differ between libraries, and a recipe must replay everywhere.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <vector>

namespace qutuner {

inline uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
    return hash ^ (hash >> 29);
}

// SplitMix64.
class Random {
    uint64_t state;

public:
    explicit Random(uint64_t seed) : state(mix(seed, 0x2545f4914f6cdd1dULL)) {}

    uint64_t bits() {
        uint64_t z = state += 0x9e3779b97f4a7c15ULL;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
        return z ^ (z >> 31);
    }
    int below(size_t bound) { return (bits() >> 32) * bound >> 32; }
    double unit() { return (bits() >> 11) * 0x1p-53; }
    double between(double low, double high) { return low + (high - low) * unit(); }
    template <class T>
    const T& pick(const std::vector<T>& items) {
        return items[below(items.size())];
    }
    template <class T>
    void shuffle(std::vector<T>& items) {
        for (size_t count = items.size(); count > 1; --count)
            std::swap(items[count - 1], items[below(count)]);
    }
};

}  // namespace qutuner
