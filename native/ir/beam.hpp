// What the beam searches share.
#pragma once

#include <algorithm>
#include <vector>

namespace qutuner {

// The moves that led to each state, with shared beginnings stored once.
template <class Move>
class MoveTree {
    std::vector<std::pair<int, Move>> steps;

public:
    static constexpr int START = -1;

    int extend(int from, const Move& move) {
        steps.emplace_back(from, move);
        return steps.size() - 1;
    }
    std::vector<Move> moves_to(int end) const {
        std::vector<Move> moves;
        for (; end != START; end = steps[end].first) moves.push_back(steps[end].second);
        std::ranges::reverse(moves);
        return moves;
    }
};

// Keeps the `count` lowest scores, in order. Ties go by position, so that every library agrees.
template <class Item>
void keep_best(std::vector<Item>& items, size_t count) {
    count = std::min(count, items.size());
    auto lower = [](const Item& a, const Item& b) {
        return a.score != b.score ? a.score < b.score : a.id < b.id;
    };
    if (count <= 8) {
        std::partial_sort(items.begin(), items.begin() + count, items.end(), lower);
    } else {
        std::nth_element(items.begin(), items.begin() + count, items.end(), lower);
        std::sort(items.begin(), items.begin() + count, lower);
    }
    items.resize(count);
}

struct Ranked {
    float score;
    int id;
};

}  // namespace qutuner
