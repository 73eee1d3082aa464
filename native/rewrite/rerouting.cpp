#include <algorithm>
#include <bit>
#include <utility>

#include "rewrite/simplify.hpp"
#include "rewrite/window_sweep.hpp"
#include "rewrite/windows.hpp"
#include "synthesis/canonical_pair.hpp"

namespace qutuner {

namespace {

constexpr int SWAP_COST = 3, MOST_BLOCKS = 32;

// The qubit on each site, in four bits.
struct Layout {
    uint32_t qubits = 0x76543210;

    int qubit_on(int site) const { return qubits >> 4 * site & 15; }
    Layout exchanged(int a, int b) const {
        const uint32_t difference = qubit_on(a) ^ qubit_on(b);
        return {qubits ^ difference << 4 * a ^ difference << 4 * b};
    }
};

// A run of gates on one pair, whose qubits are called 0 and 1.
struct Block {
    std::array<int, 2> qubits;
    std::vector<Gate> gates{};
    bool is_mirrored = false;  // It stands for those gates and a swap, which cost less together.
    int cost = 0, exchange_price = 0;
    uint32_t waits_for = 0;
};

// A window with its swaps taken out.
struct Unrouted {
    std::vector<Block> blocks;
    std::vector<std::pair<int, int>> couplers;
    Layout end;
    std::vector<Rotation> pending;  // On each qubit, what swaps have left since its last block.
    Account account;
    int cost = 0;

    explicit Unrouted(const Window& window) : pending(window.sites.size()), last(window.sites.size()) {
        std::vector<Block> runs;
        std::vector<int> run_on(window.sites.size(), NOWHERE);
        for (Gate gate : window.gates) {
            const int a = gate.qubits[0], b = gate.qubits[gate.qubits.size() - 1];
            if (run_on[a] == NOWHERE || run_on[a] != run_on[b])
                run_on[a] = run_on[b] = runs.size(), runs.push_back({{a, b}});
            Block& run = runs[run_on[a]];
            for (Wire& qubit : gate.qubits) qubit = qubit == run.qubits[1];
            run.gates.push_back(gate);
        }
        for (Block& run : runs) add(std::move(run));
    }

private:
    std::vector<uint32_t> last;  // The bit of each qubit's last block.

    // A swap adds a right angle to each canonical angle.
    static int cost_with_swap(const CanonicalPair& pair) {
        int turned = 0, squared = 0;
        for (double angle : pair.angles)
            turned += !is_multiple(angle + QUARTER, PI), squared += is_multiple(angle, PI);
        return turned + (turned == 1 && !squared);
    }

    void add(Block block) {
        const std::pair<int, int> coupler = std::minmax(block.qubits[0], block.qubits[1]);
        if (!std::ranges::count(couplers, coupler)) couplers.push_back(coupler);
        const int given = std::ranges::count_if(block.gates, &Gate::is_entangler);
        const bool is_plain = given == 1 || std::ranges::any_of(block.gates, &Gate::is_free);
        int swapped = given + 1;
        for (int& qubit : block.qubits) qubit = end.qubit_on(qubit);
        if (const auto pair = is_plain ? std::nullopt : CanonicalPair::of(block.gates))
            if (!(swapped = cost_with_swap(*pair))) dissolve(*pair, block.qubits);
        if ((block.is_mirrored = swapped < given)) end = end.exchanged(coupler.first, coupler.second);
        if (!swapped) return;
        cost += block.cost = std::min(given, swapped), block.exchange_price = std::abs(given - swapped);
        for (int leg = 0; leg < 2; ++leg) {
            const int qubit = block.qubits[leg];
            block.gates.insert(block.gates.begin(), {leg, std::exchange(pending[qubit], {})});
            block.waits_for |= std::exchange(last[qubit], 1u << blocks.size() % MOST_BLOCKS);
        }
        blocks.push_back(std::move(block));
    }

    // Three right angles are a swap but for a phase, and half turns beyond those act on each qubit alone.
    void dissolve(const CanonicalPair& pair, std::array<int, 2> qubits) {
        account.include(pair.account), account.phase -= PI / 4;
        Rotation middle;
        for (int axis : {X, Y, Z}) {
            const double beyond = account.squared_off(pair.angles[axis] - QUARTER);
            middle = Rotation::about(axis, beyond) * middle, account.phase += beyond / 2;
        }
        for (int leg = 0; leg < 2; ++leg)
            pending[qubits[leg]] = pair.after[1 - leg] * middle * pair.before[leg] * pending[qubits[leg]];
    }
};

// Finds the cheapest way to run a window's blocks and leave each qubit where the window does, by Dijkstra's
// method.
class Rerouter : public WindowSolver {
    static constexpr size_t MOST_STATES = 6000, SLOTS = 1 << 14;
    struct State {
        Layout layout;
        uint32_t done;
        int earlier, price;
        int8_t coupler, block;  // NOWHERE for a swap alone.
    };
    std::vector<State> states;
    std::vector<std::vector<int>> by_price;
    std::vector<uint16_t> slots = std::vector<uint16_t>(SLOTS);  // Of states, by their hashes.
    Circuit written{0, 0};
    Work& work;

    void offer(const State& state) {
        if (state.price >= std::ssize(by_price)) return;
        uint16_t& slot = slots[mix(uint64_t{state.layout.qubits} << 32 | state.done, 0) >> 50];
        if (slot < states.size() && states[slot].done == state.done &&
            states[slot].layout.qubits == state.layout.qubits && states[slot].price <= state.price)
            return;
        slot = states.size(), by_price[state.price].push_back(slot), states.push_back(state);
    }

    // A block that can run does, since its qubits would only have to meet again.
    void expand(int number, const Unrouted& unrouted, uint32_t all) {
        const auto [layout, done, earlier, price, coupler, block] = states[number];
        const auto& couplers = unrouted.couplers;
        for (uint32_t left = all & ~done; left; left &= left - 1) {
            const int8_t next = std::countr_zero(left);
            const Block& ready = unrouted.blocks[next];
            if (ready.waits_for & ~done) continue;
            for (int8_t on = 0; on < std::ssize(couplers); ++on) {
                const auto [a, b] = couplers[on];
                if ((1 << layout.qubit_on(a) | 1 << layout.qubit_on(b)) !=
                    (1 << ready.qubits[0] | 1 << ready.qubits[1]))
                    continue;
                offer({layout, done | 1u << next, number, price, on, next});
                return offer({layout.exchanged(a, b), done | 1u << next, number, price + ready.exchange_price,
                              on, next});
            }
        }
        for (int8_t on = 0; on < std::ssize(couplers); ++on)
            offer({layout.exchanged(couplers[on].first, couplers[on].second), done, number, price + SWAP_COST,
                   on, NOWHERE});
    }

    void write(int number, const Unrouted& unrouted) {
        const State& state = states[number];
        if (state.earlier == NOWHERE) return;
        write(state.earlier, unrouted);
        const Layout before = states[state.earlier].layout;
        const auto [a, b] = unrouted.couplers[state.coupler];
        bool swaps = state.layout.qubits != before.qubits;
        if (state.block != NOWHERE) {
            const Block& block = unrouted.blocks[state.block];
            for (const Gate& gate : block.gates)
                written.add_moved(gate,
                                  [&](int leg) { return block.qubits[leg] == before.qubit_on(a) ? a : b; });
            swaps ^= block.is_mirrored;
        }
        if (swaps) written.add({Kind::SWAP, {a, b}});
    }

public:
    explicit Rerouter(Work& work) : WindowSolver(0, 0), work(work) {}

    bool goes_on() override { return work.done += 10, work.goes_on(); }

    const Circuit* replacement(const Window& window) override {
        const int sites = window.sites.size();
        if (sites < 4 || !work.goes_on()) return nullptr;
        const Unrouted unrouted(window);
        work.done += 0.6 * window.gates.size();
        if (unrouted.cost == window.cost || unrouted.blocks.size() > MOST_BLOCKS) return nullptr;
        const uint32_t all = (uint64_t{1} << unrouted.blocks.size()) - 1;
        states.clear(), by_price.assign(window.cost - unrouted.cost, {});
        offer({{}, 0, NOWHERE, 0});
        for (const std::vector<int>& queue : by_price)
            for (size_t at = 0; at < queue.size() && states.size() < MOST_STATES; ++at) {
                const State& state = states[queue[at]];
                if (state.done != all || state.layout.qubits != unrouted.end.qubits) {
                    expand(queue[at], unrouted, all), work.done += 0.08;
                    continue;
                }
                written = Circuit(sites, 0), written.account = unrouted.account;
                write(queue[at], unrouted);
                for (int site = 0; site < sites; ++site)
                    written.local(site, unrouted.pending[unrouted.end.qubit_on(site)]);
                return &written;
            }
        return nullptr;
    }
};

}  // namespace

CircuitPtr with_windows_rerouted(const CircuitPtr& source, Work& work, uint64_t seed, bool keeps_depth) {
    constexpr int PATIENCE = 4;
    if (!work.allowance) return source;
    const CircuitPtr given = with_pairs_merged(source);
    CircuitPtr best = given;
    Random random(seed);
    Rerouter solver(work);
    solver.keeps_depth = keeps_depth;
    for (int sweep = 0, idle = 0; idle < PATIENCE && work.goes_on(); ++sweep, ++idle) {
        solver.qubits = 5 + sweep % 3, solver.max_cost = 9 * solver.qubits;
        const CircuitPtr rerouted = with_windows_replaced(best, solver, random);
        work.done += (rerouted == best ? 0.15 : 1.0) * best->gates.size();
        const CircuitPtr merged = rerouted == best ? best : with_pairs_merged(rerouted);
        if (merged->cost() < best->cost()) best = merged, idle = -1;
    }
    return best == given ? source : best;
}

}  // namespace qutuner
