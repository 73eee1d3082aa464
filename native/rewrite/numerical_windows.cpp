#include "rewrite/numerical_windows.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "rewrite/simplify.hpp"
#include "rewrite/window_sweep.hpp"
#include "rewrite/windows.hpp"
#include "synthesis/instantiation.hpp"

namespace qutuner {

namespace {

using Pair = Ansatz::Pair;
using Step = Ansatz::Step;

// A window without the turns about Z that can leave by either end, so that it is the same wherever it lies.
struct Core {
    Ansatz ansatz;
    std::array<Rotation, Instantiator::MOST_QUBITS> before, after;
    uint64_t key = 0;

    explicit Core(const Window& window) : ansatz(Ansatz::of(window.sites.size(), window.gates)) {
        auto peel = [](auto first, auto last, auto& outside) {
            for (unsigned tilted = 0; first != last; ++first) {
                if (first->type == Step::TURN_X && first->sine) tilted |= 1 << first->a;
                if (first->type != Step::TURN_Z || tilted >> first->a & 1) continue;
                outside[first->a] = outside[first->a] * first->rotation(), first->cosine = 1, first->sine = 0;
            }
        };
        peel(ansatz.steps.begin(), ansatz.steps.end(), before);
        peel(ansatz.steps.rbegin(), ansatz.steps.rend(), after);
        for (const Step& step : ansatz.steps) {
            key = mix(key, step.type << 8 | step.a << 4 | step.b);
            for (double part : {step.cosine, step.sine})
                key = mix(key, std::bit_cast<uint64_t>(part + 4096));  // To about 1e-12.
        }
    }
};

class NumericalSolver : public WindowSolver {
    static constexpr double NEGLIGIBLE = 1e-10, FURTHEST = 1e-4;
    struct Shorter {
        Ansatz ansatz;
        std::vector<int> outputs;
    };
    struct Memory {
        int attempts = 0;
        std::optional<Shorter> shorter;
    };
    std::unordered_map<uint64_t, Memory> by_core;
    std::array<std::unique_ptr<Instantiator>, Instantiator::MOST_QUBITS + 1> by_qubits;
    Circuit written{0, 0};
    Work& work;
    Random& random;

    static std::vector<Pair> distinct(std::vector<Pair> pairs) {
        for (auto& [a, b] : pairs)
            if (a > b) std::swap(a, b);
        std::ranges::sort(pairs);
        pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
        return pairs;
    }

    // One CZ fewer: the same circuit without one, the same pairs a little changed, or any pairs.
    Ansatz guess(const Ansatz& longer, const std::vector<Pair>& couplers) {
        constexpr size_t FOR_ANY_UNITARY[] = {0, 0, 3, 15, 64};
        std::vector<Pair> pairs = longer.pairs();
        const int kind = pairs.size() > FOR_ANY_UNITARY[longer.qubits] + 2 ? 2 : random.below(3);
        if (kind == 0) {
            Ansatz shorter = longer;
            for (int dropped = 1 + (random.below(3) == 0 && pairs.size() > 2); dropped--; pairs.pop_back()) {
                int number = random.below(pairs.size());
                shorter.steps.erase(std::ranges::find_if(
                    shorter.steps, [&](const Step& step) { return step.type == Step::CZ && !number--; }));
            }
            // Right angles are mostly saddle points.
            for (Step& step : shorter.steps) step.shake(0.2, random);
            return shorter;
        }
        pairs.erase(pairs.begin() + random.below(pairs.size()));
        if (kind == 1 && !pairs.empty()) {
            pairs.erase(pairs.begin() + random.below(pairs.size()));
            pairs.insert(pairs.begin() + random.below(pairs.size() + 1), random.pick(couplers));
        } else {
            pairs.resize(std::min(pairs.size(), FOR_ANY_UNITARY[longer.qubits]));
            for (size_t at = 0; at < pairs.size(); ++at) {
                pairs[at] = random.pick(couplers);
                if (at > 1 && pairs[at] == pairs[at - 1] && pairs[at] == pairs[at - 2])
                    pairs[at] = random.pick(couplers);
            }
        }
        return Ansatz::on(longer.qubits, pairs, random);
    }

    // Goes on from each success, since what has lost one gate can often lose another.
    std::optional<Shorter> shorten(const Ansatz& wanted, unsigned movable, int attempts,
                                   Instantiator& fitter) {
        constexpr int AFTER_SUCCESS = 12;
        const int qubits = wanted.qubits;
        std::vector<Pair> couplers = wanted.pairs();
        for (int a = 0; a < qubits && all_coupled; ++a)
            for (int b = 0; b < a; ++b) couplers.emplace_back(a, b);
        couplers = distinct(couplers);
        Shorter best{wanted, identity_permutation(qubits)};
        std::optional<double> distance;
        for (int left = attempts; left-- && !best.ansatz.pairs().empty() && work.goes_on();) {
            std::vector<int> outputs = best.outputs;
            if (const int a = random.below(qubits), b = random.below(qubits); movable >> a & movable >> b & 1)
                std::swap(outputs[a], outputs[b]);
            Ansatz shorter = guess(best.ansatz, couplers);
            fitter.aim_at(wanted, outputs);
            const double reached = fitter.fit(shorter).distance;
            work.done += 5 + std::exchange(fitter.work, 0);
            if (reached <= affordable())
                best = {shorter, outputs}, distance = reached, left = std::max(attempts, AFTER_SUCCESS);
        }
        if (!distance) return std::nullopt;
        fitter.aim_at(wanted, best.outputs);
        fitter.square_off(best.ansatz, std::min(affordable(), std::max(1.5 * *distance, NEGLIGIBLE)));
        work.done += std::exchange(fitter.work, 0);
        return best;
    }

    double affordable() const { return std::clamp(spare, NEGLIGIBLE, FURTHEST); }

public:
    bool all_coupled = false, permutes = false, ends_anywhere = false;
    double spare = 0;  // Of the allowance.
    int attempts = 1;  // For each distinct window, so far.

    NumericalSolver(Work& work, Random& random) : WindowSolver(0, 0), work(work), random(random) {
        for (int qubits = 2; qubits <= Instantiator::MOST_QUBITS; ++qubits)
            by_qubits[qubits] = Instantiator::on(qubits);
    }

    bool goes_on() override { return work.done += 10, work.goes_on(); }

    const Circuit* replacement(const Window& window) override {
        if (std::ranges::any_of(window.gates, &Gate::is_free)) return nullptr;
        const Core core(window);
        const int qubits = window.sites.size();
        const unsigned movable = permutes ? ~0u : ends_anywhere ? window.unlinked_later : 0;
        Instantiator& fitter = *by_qubits[qubits];
        Memory& memory = by_core[mix(core.key, movable)];
        work.done += 0.4 * window.gates.size();
        const int wanted = qubits == 2 ? std::min(4 * attempts, 32) : attempts;
        if (!memory.shorter && memory.attempts < wanted)
            memory.shorter =
                shorten(core.ansatz, movable, wanted - std::exchange(memory.attempts, wanted), fitter);
        if (!memory.shorter) return nullptr;

        auto [ansatz, outputs] = *memory.shorter;
        fitter.aim_at(core.ansatz, outputs);
        const Instantiator::Fit fit = fitter.fit(ansatz, 0);
        if (fit.distance > affordable()) return nullptr;
        spare -= fit.distance, written = Circuit(qubits, 0);
        written.account = {fit.phase, fit.distance};
        for (int qubit = 0; qubit < qubits; ++qubit) written.local(qubit, core.before[qubit]);
        ansatz.append_to(written);
        for (int qubit = 0; qubit < qubits; ++qubit) {
            const int place = std::ranges::find(outputs, qubit) - outputs.begin();
            if (place != qubit)
                written.add({Kind::SWAP, {qubit, place}}), std::swap(outputs[qubit], outputs[place]);
        }
        for (int qubit = 0; qubit < qubits; ++qubit) written.local(qubit, core.after[qubit]);
        return &written;
    }
};

}  // namespace

CircuitPtr with_windows_instantiated(const CircuitPtr& source, const Latitude& latitude, int max_qubits,
                                     bool may_round, Work& work, uint64_t seed) {
    // Qubits and entanglers.
    constexpr std::pair<int, int> SIZES[] = {{2, 3}, {3, 6}, {3, 10}, {3, 24},
                                             {4, 8}, {3, 8}, {4, 12}, {4, 20}};
    constexpr int MOST_ATTEMPTS = 64;
    if (!work.allowance) return source;
    const CircuitPtr merged = with_pairs_merged(source);
    CircuitPtr circuit = merged;
    Random random(seed);
    NumericalSolver solver(work, random);
    const AllowedPairs pairs(*merged, latitude);
    solver.keeps_depth = latitude.coupling.minds_depth();
    solver.all_coupled = pairs.has_all();
    solver.ends_anywhere = latitude.movable_qubits > 0;
    solver.permutes = pairs.permutes();
    for (; solver.attempts <= MOST_ATTEMPTS && work.goes_on(); solver.attempts *= 2)
        for (const auto& [qubits, cost] : SIZES) {
            if (qubits > max_qubits || !work.goes_on()) continue;
            solver.qubits = qubits, solver.max_cost = cost;
            solver.spare = may_round ? circuit->account.allowance - circuit->account.rounded : 0;
            const CircuitPtr shorter = with_windows_replaced(circuit, solver, random);
            work.done += 0.15 * circuit->gates.size();
            if (shorter != circuit) circuit = simplified(without_swaps(shorter));
        }
    return circuit == merged ? source : circuit;
}

}  // namespace qutuner
