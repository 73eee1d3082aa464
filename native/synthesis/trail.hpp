// The moves that led to each state of a beam search, with shared beginnings stored once.
#pragma once

#include <algorithm>
#include <vector>

template <class Move>
class Trail {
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
    std::nth_element(items.begin(), items.begin() + count, items.end(), lower);
    items.resize(count);
    std::ranges::sort(items, lower);
}

struct Ranked {
    float score;
    int id;
};
