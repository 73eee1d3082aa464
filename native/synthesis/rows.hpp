// A set of rows of a table, one bit each.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace qutuner {

template <size_t ROWS>
struct RowSet {
    static constexpr size_t WORDS = ROWS / 64;
    std::array<uint64_t, WORDS> words{};

    bool operator[](size_t row) const { return words[row / 64] >> row % 64 & 1; }
    RowSet& set(size_t row, bool value = true) {
        words[row / 64] = (words[row / 64] & ~(1ULL << row % 64)) | uint64_t(value) << row % 64;
        return *this;
    }
    bool any() const {
        uint64_t all = 0;
        for (uint64_t word : words) all |= word;
        return all;
    }
    bool none() const { return !any(); }
    int count() const {
        int total = 0;
        for (uint64_t word : words) total += std::popcount(word);
        return total;
    }
    template <class Visit>
    void for_each(Visit visit) const {
        for (size_t i = 0; i < WORDS; ++i)
            for (uint64_t bits = words[i]; bits; bits &= bits - 1) visit(64 * i + std::countr_zero(bits));
    }

    RowSet operator~() const {
        RowSet out;
        for (size_t i = 0; i < WORDS; ++i) out.words[i] = ~words[i];
        return out;
    }
#define ROW_OPERATOR(op)                                                   \
    RowSet& operator op## = (const RowSet& other) {                        \
        for (size_t i = 0; i < WORDS; ++i) words[i] op## = other.words[i]; \
        return *this;                                                      \
    }                                                                      \
    friend RowSet operator op(RowSet left, const RowSet& right) { return left op## = right; }
    ROW_OPERATOR(&)
    ROW_OPERATOR(|)
    ROW_OPERATOR(^)
#undef ROW_OPERATOR
};

}  // namespace qutuner
