#include "rewrite/windows.hpp"

#include <unordered_map>
#include <unordered_set>

#include "ir/timing.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/window_sweep.hpp"
#include "synthesis/canonical_pair.hpp"
#include "synthesis/synthesis.hpp"

namespace qutuner {

namespace {

// Circuits repeat themselves, so each distinct window is solved once, and so is each distinct network:
// its links do not depend on its angles or signs.
class NetworkSolver : public WindowSolver {
    static constexpr size_t MOST_REMEMBERED = 20'000;
    std::unordered_map<uint64_t, std::optional<std::vector<Link>>> links_by_network;
    std::unordered_map<uint64_t, Circuit> replacements;
    std::unordered_set<uint64_t> kept;
    Random random;

    static Network network_of(std::span<const Gate> gates, const std::vector<int>& own) {
        Network network(own.size());
        for (const Gate& gate : gates) network.add(gate, own);
        return network;
    }

    const std::optional<std::vector<Link>>& links_for(const Network& network, const Window& window,
                                                      int limit) {
        uint64_t key = mix(limit, width);
        auto include = [&](const Pauli& row) { key = mix(key, row.word(0).x << 32 | row.word(0).z); };
        for (int parent : window.parents) key = mix(key, parent);
        for (const auto& term : network.terms) include(term.axis);
        for (int qubit = 0; qubit < network.qubits(); ++qubit)
            include(network.xs[qubit]), include(network.zs[qubit]);
        auto [entry, is_new] = links_by_network.try_emplace(key);
        if (is_new)
            entry->second =
                synthesise_within(network, Tree(window.parents), limit, permute, {width, work}, random);
        return entry->second;
    }

    bool write_within(std::span<const Gate> gates, const Window& window, int limit, Circuit& out) {
        const std::vector<int> own = identity_permutation(window.sites.size());
        const Network network = network_of(gates, own);
        work.done += 1 + 0.15 * gates.size();
        const auto& links = links_for(network, window, limit);
        if (!links) return false;
        if (network.write(*links, own, out)[0] != 0) out.add({Kind::SWAP, {0, 1}});
        work.done += 3 + 0.3 * gates.size();
        return true;
    }

    // Whatever its rotations, a block on one pair takes at most three CZ gates.
    std::optional<Circuit> by_canonical_form(const Window& window, int limit) {
        if (std::ranges::any_of(window.gates, &Gate::is_free)) return std::nullopt;
        const auto pair = CanonicalPair::of(window.gates);
        work.done += 8;
        if (!pair) return std::nullopt;
        Circuit middle(2, 0), out(2, 0);
        for (int axis : {X, Y, Z}) {
            for (int qubit : {0, 1}) middle.local(qubit, Rotation::to_z(axis));
            middle.add({Kind::ZZ, {0, 1}, {pair->angles[axis]}});
            for (int qubit : {0, 1}) middle.local(qubit, Rotation::to_z(axis).inverse());
        }
        out.account = pair->account;
        for (int qubit : {0, 1}) out.local(qubit, pair->before[qubit]);
        if (!write_within(middle.gates, window, limit, out)) return std::nullopt;
        for (int qubit : {0, 1}) out.local(qubit, pair->after[qubit]);
        return out;
    }

    std::optional<Circuit> solve(const Window& window) {
        // The network's own rotations go first, since the canonical form brings in arbitrary angles.
        constexpr int MOST_FOR_A_PAIR = 3;
        const bool is_pair = window.sites.size() == 2;
        std::optional<Circuit> best(std::in_place, window.sites.size(), 0);
        int limit = window.cost - !sideways;
        if (write_within(window.gates, window, limit, *best))
            limit = std::ranges::count(best->gates, Kind::CZ, &Gate::kind) - 1;
        else
            best.reset(), limit = window.cost - 1;
        const bool is_plain = std::ranges::count_if(window.gates, &Gate::is_entangler) <= 2 &&
                              !std::ranges::count(window.gates, Kind::ZZ, &Gate::kind);
        if (is_pair && limit >= 0 && !is_plain && window.gates.size() > 2)
            if (auto shorter = by_canonical_form(window, std::min(limit, MOST_FOR_A_PAIR))) return shorter;
        return best;
    }

public:
    Work& work;
    int width = 8;
    bool permute = false;
    bool sideways = false;  // Also take rewrites of equal cost, which open other windows.

    NetworkSolver(Work& work, uint64_t seed) : WindowSolver(2, 24), random(seed), work(work) {}

    bool goes_on() override { return work.done += 10, qubits == 2 || work.goes_on(); }

    const Circuit* replacement(const Window& window) override {
        const uint64_t key = mix(window.digest, 2 * width + sideways);
        work.done += 0.03 * window.gates.size();
        if (kept.contains(key)) return nullptr;
        if (const auto known = replacements.find(key); known != replacements.end()) return &known->second;
        auto solved = solve(window);
        if (!solved) return kept.insert(key), nullptr;
        if (replacements.size() == MOST_REMEMBERED) replacements.clear();
        solved->account.rounded += 1e-13 * window.gates.size();  // For the windows that it serves again.
        return &replacements.emplace(key, std::move(*solved)).first->second;
    }
};

CircuitPtr with_pairs_replaced(const CircuitPtr& circuit, bool permute) {
    Work work(0);
    Random random(0);
    NetworkSolver solver(work, 0);
    solver.permute = permute;
    return with_windows_replaced(
        circuit->has(Kind::CX) || circuit->has(Kind::CCX) ? simplified(circuit) : circuit, solver, random);
}

}  // namespace

CircuitPtr with_pairs_merged(const CircuitPtr& circuit) {
    return simplified(lowered(with_pairs_replaced(circuit, false)));
}

CircuitPtr with_pairs_shortened(const CircuitPtr& circuit) {
    return folded(with_pairs_replaced(folded(without_swaps(circuit)), false));
}

CircuitPtr with_pairs_mirrored(const CircuitPtr& circuit) {
    return folded(without_swaps(with_pairs_replaced(folded(without_swaps(circuit)), true)));
}

CircuitPtr with_windows_resynthesised(const CircuitPtr& source, int max_qubits, Work& work, uint64_t seed,
                                      bool keeps_depth) {
    constexpr int PATIENCE = 8;
    CircuitPtr circuit = with_pairs_merged(source), best = circuit;
    NetworkSolver solver(work, seed);
    solver.keeps_depth = keeps_depth;
    Random random(seed);
    auto rank = [&](const CircuitPtr& each) {
        return std::pair{keeps_depth ? entangling_depth(*each) : 0, each->cost()};
    };
    for (int sweep = 0, idle = 0; idle < PATIENCE && work.goes_on(); ++sweep, ++idle) {
        solver.qubits = 3 + sweep % std::max(1, max_qubits - 2);
        solver.max_cost = 3 * solver.qubits + 1, solver.width = 4 * (solver.qubits - 1);
        solver.sideways = sweep % (keeps_depth ? 2 : 4) == (keeps_depth ? 1 : 3);
        circuit = simplified(with_windows_replaced(circuit, solver, random));
        work.done += 0.15 * circuit->gates.size();
        if (rank(circuit) < rank(best)) best = circuit, idle = -1;
    }
    return best;
}

}  // namespace qutuner
