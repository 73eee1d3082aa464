#include "routing/toffoli_forms.hpp"

#include <bit>
#include <deque>
#include <set>

namespace qutuner {

namespace {

// CCZ is a phase on each of the seven parities of its qubits, so a CX circuit only has to visit them all.
struct Walk {
    std::array<int, 3> parity{1, 2, 4};
    int visited = 1 << 1 | 1 << 2 | 1 << 4;

    bool step(int control, int target) {
        int reached = 1 << (parity[target] ^= parity[control]);
        bool is_new = !(visited & reached);
        visited |= reached;
        return is_new;
    }
    auto operator<=>(const Walk&) const = default;
};

std::vector<ToffoliForm> shortest_forms(bool triangle) {
    constexpr int ALL_PARITIES = 0xfe;
    std::vector<ToffoliForm> forms;
    std::set<Walk> seen{Walk{}};
    for (std::deque<std::pair<Walk, ToffoliForm>> queue(1); !queue.empty(); queue.pop_front()) {
        auto [walk, form] = queue.front();
        bool is_permutation = true;
        for (int i = 0; i < 3; ++i) {
            is_permutation &= std::has_single_bit(unsigned(walk.parity[i]));
            form.order[i] = std::countr_zero(unsigned(walk.parity[i]));
        }
        if (is_permutation && walk.visited == ALL_PARITIES) forms.push_back(form);
        for (int control = 0; control < 3; ++control)
            for (int target = 0; target < 3; ++target) {
                if (control == target || (!triangle && control != 1 && target != 1)) continue;
                Walk next = walk;
                next.step(control, target);
                if (!seen.insert(next).second) continue;
                queue.emplace_back(next, form);
                queue.back().second.cxs.emplace_back(control, target);
            }
    }
    return forms;
}

}  // namespace

const std::vector<ToffoliForm>& toffoli_forms(bool triangle) {
    static const std::vector<ToffoliForm> forms[] = {shortest_forms(false), shortest_forms(true)};
    return forms[triangle];
}

void ToffoliForm::append_to(Circuit& out, const std::array<int, 3>& sites) const {
    Walk walk;
    out.account.phase += CCZ_PHASE;
    for (int site : sites) out.turn(site, Z, {PI / 4});
    for (auto [control, target] : cxs) {
        out.cx(sites[control], sites[target]);
        if (walk.step(control, target))
            out.turn(sites[target], Z, {walk.parity[target] == 7 ? PI / 4 : -PI / 4});
    }
}

}  // namespace qutuner
