#include "rewrite/windows.hpp"

#include <list>
#include <unordered_map>

#include "rewrite/simplify.hpp"
#include "synthesis/synthesis.hpp"

namespace {

using Position = std::list<Gate>::iterator;

struct Settings {
    int qubits, max_cost, width;
    bool permute = false;
    bool sideways = false;  // Also take rewrites of equal cost, which open other windows.
};

// A convex set of gates, found by following a few wires forward from one entangler.
struct Window {
    std::vector<int> sites, parents;
    std::vector<Position> gates;
    std::vector<Position> overtaken;  // Other gates, amid the window's, that depend on it.
    int cost = 0;
};

class WindowRewriter {
    enum Status : uint8_t { OUTSIDE, OPEN, CLOSED };

    const Circuit& circuit;
    Random random;
    std::list<Gate> gates;
    std::vector<Status> status;
    std::vector<int> index_of;
    Account account;
    // Circuits repeat themselves, and a window's links do not depend on its angles or signs.
    std::unordered_map<uint64_t, std::optional<std::vector<Link>>> known;

    Window grow(Position start, const Settings& settings) {
        constexpr int MAX_SCAN = 4000;
        Window window{{start->qubits[0]}, {-1}};
        std::ranges::fill(status, OUTSIDE);
        status[start->qubits[0]] = OPEN, index_of[start->qubits[0]] = 0;
        size_t overtaken = 0;
        int open = 1, scanned = 0;
        for (Position gate = start; gate != gates.end() && open && ++scanned < MAX_SCAN; ++gate) {
            int counts[3] = {};
            for (int qubit : gate->qubits) ++counts[status[qubit]];
            for (int clbit : gate->clbits) counts[CLOSED] += status[circuit.qubits + clbit] == CLOSED;
            if (!counts[OPEN] && !counts[CLOSED]) continue;

            bool fits = !counts[CLOSED] && !gate->is_fence() && gate->kind != Kind::CCZ &&
                        !gate->angle.pinned && window.cost + gate->cost() <= settings.max_cost;
            if (fits && counts[OUTSIDE]) {
                fits = std::ssize(window.sites) < settings.qubits && (gate == start || random.below(5));
                if (fits) {
                    auto [inside, joining] = std::pair{gate->qubits[0], gate->qubits[1]};
                    if (status[inside] != OPEN) std::swap(inside, joining);
                    status[joining] = OPEN, index_of[joining] = window.sites.size(), ++open;
                    window.sites.push_back(joining), window.parents.push_back(index_of[inside]);
                }
            }
            if (fits) {
                window.gates.push_back(gate), window.cost += gate->cost();
                overtaken = window.overtaken.size();
            } else {
                open -= counts[OPEN];
                for (int wire : circuit.wires(*gate)) status[wire] = CLOSED;
                window.overtaken.push_back(gate);
            }
        }
        window.overtaken.resize(overtaken);
        work += 0.02 * scanned;
        return window;
    }

    const std::optional<std::vector<Link>>& solve(const Network& network, const Window& window,
                                                  const Settings& settings) {
        int limit = window.cost - !settings.sideways;
        uint64_t key = mix(limit, settings.width);
        for (int parent : window.parents) key = mix(key, parent);
        for (const auto& term : network.terms) key = mix(mix(key, term.axis.x), term.axis.z);
        for (const auto* rows : {&network.xs, &network.zs})
            for (const Pauli& row : *rows) key = mix(mix(key, row.x), row.z);
        auto [entry, is_new] = known.try_emplace(key);
        if (is_new) {
            entry->second = synthesise_within(network, Tree(window.parents), limit, settings.permute,
                                              settings.width, random);
            work += 0.25 * limit * settings.width * window.sites.size();
        }
        return entry->second;
    }

    // Returns the gate to go on from.
    Position rewrite(Position start, const Settings& settings) {
        const Window window = grow(start, settings);
        // A tree needs a gate on each edge.
        if (window.cost < std::ssize(window.sites)) return std::next(start);
        Network network(window.sites.size());
        for (Position gate : window.gates) network.add(*gate, index_of);
        work += 3 + 0.3 * window.gates.size();
        const auto& links = solve(network, window, settings);
        if (!links) return std::next(start);

        Circuit replacement = circuit.emptied();
        Network echo(network.qubits());
        if (network.write(*links, window.sites, replacement, echo)[0] != 0)
            replacement.gates.push_back({Kind::SWAP, window.sites});
        account.include({network.phase_over(echo).value(), network.account.rounded});
        const Position after = std::next(window.gates.back());
        const Position first = gates.insert(after, replacement.gates.begin(), replacement.gates.end());
        for (Position gate : window.overtaken) gates.splice(after, gates, gate);
        const Position before = std::prev(start);
        for (Position gate : window.gates) gates.erase(gate);
        // The new gates lie ahead, and must not start the same rewrite for ever.
        for (Position gate = first; std::ssize(replacement.gates) > std::distance(first, gate); ++gate)
            if (gate->is_entangler()) gate->fence = VISITED;
        return std::next(before);
    }

public:
    static constexpr int VISITED = -2;
    double work = 0;

    WindowRewriter(const Circuit& circuit, uint64_t seed)
        : circuit(circuit), random(seed), status(circuit.qubits + circuit.clbits), index_of(circuit.qubits) {}

    Circuit sweep(const Circuit& current, const Settings& settings, double allowance) {
        account = current.account;
        gates.assign(current.gates.begin(), current.gates.end());
        gates.push_front({Kind::LOCAL, {0}});
        for (Position gate = gates.begin(); gate != gates.end() && work < allowance;) {
            bool starts = gate->is_entangler() && gate->kind != Kind::CCZ && gate->fence != VISITED;
            gate = starts ? rewrite(gate, settings) : std::next(gate);
        }
        Circuit out = current.emptied();
        out.account = account;
        for (Gate& gate : gates) {
            if (gate.is_entangler()) gate.fence = -1;
            out.gates.push_back(std::move(gate));
        }
        work += current.gates.size();
        return out;
    }
};

constexpr double UNLIMITED = 1e18;

}  // namespace

Circuit with_pairs_merged(const Circuit& circuit) {
    return simplified(lowered(WindowRewriter(circuit, 0).sweep(circuit, {2, 16, 8}, UNLIMITED)));
}

Circuit with_pairs_mirrored(const Circuit& source) {
    const Circuit circuit = folded(without_swaps(source));
    return folded(without_swaps(WindowRewriter(circuit, 0).sweep(circuit, {2, 16, 8, true}, UNLIMITED)));
}

Circuit with_windows_resynthesised(const Circuit& source, int max_qubits, double effort, uint64_t seed) {
    constexpr int PATIENCE = 6;
    Circuit circuit = with_pairs_merged(source), best = circuit;
    WindowRewriter rewriter(source, seed);
    for (int sweep = 0, idle = 0; idle < PATIENCE && rewriter.work < 1000 * effort; ++sweep, ++idle) {
        int qubits = 3 + sweep % std::max(1, max_qubits - 2);
        Settings settings{qubits, 3 * qubits + 1, 4 * (qubits - 1), false, sweep % 4 == 3};
        circuit = simplified(rewriter.sweep(circuit, settings, sweep ? 1000 * effort : UNLIMITED));
        if (circuit.cost() < best.cost()) best = circuit, idle = -1;
    }
    return best;
}
