#include "rewrite/window_sweep.hpp"

#include <algorithm>
#include <bit>

#include "ir/timing.hpp"

namespace qutuner {

namespace {

// Gates are written in order, so each window starts at the front of what is left. Only gates that it
// depends on are written early, and only when it is replaced.
class Sweep {
    struct Neighbours {
        int before[3], after[3];  // By leg.
    };
    const std::vector<Gate>& gates;
    const int end;
    WindowSolver& solver;
    Random& random;
    std::vector<Neighbours> neighbours;
    std::vector<bool> is_written;
    std::vector<int> last_link;  // For each qubit, the last operation that needs it beside another.
    std::vector<int> seen_from;  // The start of the last window that held each gate, or waited for it.
    std::vector<int> members, ancestors, next;  // `next`: for each site of the window, or `end` once closed.
    Window window;
    WireDepths depths;            // Of what is written, if depth is kept.
    std::vector<int> depth_from;  // The longest path that begins with each gate.
    int harmless_depth = 0;

    int leg_on(int index, int qubit) const {
        return std::ranges::find(gates[index].qubits, qubit) - gates[index].qubits.begin();
    }

    // Gathers the unwritten gates that one waits for. False if the window, a fence or too many are among
    // them.
    bool gather_ancestors(int index, int start) {
        constexpr size_t MOST = 48;
        const size_t known = ancestors.size();
        bool is_independent = true;
        auto visit = [&](int earlier) {
            if (earlier < start || is_written[earlier]) return;
            if (gates[earlier].is_fence() || std::ranges::count(members, earlier))
                is_independent = false;
            else if (seen_from[earlier] != start)
                seen_from[earlier] = start, ancestors.push_back(earlier);
        };
        visit(index);
        for (size_t place = known; is_independent && place < ancestors.size(); ++place) {
            for (int leg = 0; leg < gates[ancestors[place]].qubits.size(); ++leg)
                visit(neighbours[ancestors[place]].before[leg]);
            is_independent &= ancestors.size() < known + MOST;
        }
        for (; !is_independent && ancestors.size() > known; ancestors.pop_back())
            seen_from[ancestors.back()] = NOWHERE;
        return is_independent;
    }

    // Brings the other qubit of an entangler in, if it may be.
    bool admits(int index, int start) {
        const Gate& gate = gates[index];
        if (gate.is_fence() || gate.kind == Kind::CCZ || gate.pinned ||
            window.cost + gate.cost() > solver.max_cost)
            return false;
        const int open = std::ranges::count(next, index);
        if (open == gate.qubits.size()) return true;
        const int inside = std::ranges::find(next, index) - next.begin();
        const int leg = gate.qubits[0] == window.sites[inside];
        if (std::ssize(window.sites) == solver.qubits || std::ranges::count(window.sites, gate.qubits[leg]))
            return false;
        if (index != start && !(random.below(5) && gather_ancestors(neighbours[index].before[leg], start)))
            return false;
        window.sites.push_back(gate.qubits[leg]), window.parents.push_back(inside), next.push_back(index);
        return true;
    }

    void grow(int start) {
        constexpr size_t MOST_GATES = 200;
        window.sites = {gates[start].qubits[0]}, window.parents = {-1}, window.cost = 0;
        next = {start}, members.clear(), ancestors.clear();
        for (int index; (index = std::ranges::min(next)) < end && members.size() < MOST_GATES;) {
            const bool fits = admits(index, start);
            if (fits) members.push_back(index), window.cost += gates[index].cost();
            for (size_t site = 0; site < next.size(); ++site)
                if (next[site] == index)
                    next[site] = fits ? neighbours[index].after[leg_on(index, window.sites[site])] : end;
        }
    }

    // One-qubit gates that end a wire are left out, since they change no count.
    void describe() {
        window.gates.clear(), window.digest = 0;
        for (int parent : window.parents) window.digest = mix(window.digest, parent);
        size_t kept = members.size();
        for (unsigned entangled = 0, place = members.size(); place-- > 0;) {
            Gate gate = gates[members[place]];
            for (Wire& qubit : gate.qubits)
                qubit = std::ranges::find(window.sites, qubit) - window.sites.begin();
            if (gate.is_local() && !(entangled >> gate.qubits[0] & 1)) continue;
            for (int qubit : gate.qubits) entangled |= 1 << qubit;
            members[--kept] = members[place], window.gates.push_back(gate);
            window.digest = mix(window.digest, (int64_t(gate.reference) << 16) + (int(gate.kind) << 8) +
                                                   16 * gate.qubits[0] + gate.qubits[1]);
            for (double part : {gate.rotation.w, gate.rotation.v[X], gate.rotation.v[Y], gate.rotation.v[Z]})
                window.digest = mix(window.digest, std::bit_cast<uint64_t>(part + 256));  // To about 1e-13.
        }
        members.erase(members.begin(), members.begin() + kept);
        window.unlinked_later = 0;
        for (size_t wire = 0; wire < window.sites.size(); ++wire)
            window.unlinked_later |= std::ranges::binary_search(members, last_link[window.sites[wire]])
                                     << wire;
        std::ranges::reverse(window.gates);
    }

    void write(int index) {
        out.copy(index), is_written[index] = true;
        if (solver.keeps_depth) depths.add(out.qubits_of(gates[index]), gates[index].cost());
    }

    void measure_paths() {
        constexpr double HARMLESS_SHARE = 0.9;
        WireDepths behind(out.qubits);
        depth_from.resize(end + 1);
        for (int index = end; index-- > 0;)
            depth_from[index] = behind.add(out.qubits_of(gates[index]), gates[index].cost());
        harmless_depth = HARMLESS_SHARE * behind.deepest();
    }

    // Of each of the window's wires, once these gates are written in its place.
    WireDepths depths_after(const std::vector<Gate>& written) const {
        WireDepths after(window.sites.size());
        for (size_t wire = 0; wire < window.sites.size(); ++wire) after[wire] = depths[window.sites[wire]];
        for (const Gate& gate : written) after.add(gate.qubits, gate.cost());
        return after;
    }

    int longest_path_through(const WireDepths& after) const {
        int longest = 0;
        for (size_t wire = 0; wire < window.sites.size(); ++wire) {
            const int site = window.sites[wire];
            const int last = *std::find_if(members.rbegin(), members.rend(), [&](int index) {
                return std::ranges::count(gates[index].qubits, site);
            });
            longest = std::max(longest, after[wire] + depth_from[neighbours[last].after[leg_on(last, site)]]);
        }
        return longest;
    }

    // Notes the depths that it leads to, if it does.
    bool keeps_depth(const Circuit& replacement) {
        const WireDepths after = depths_after(replacement.gates);
        if (longest_path_through(after) >
            std::max(harmless_depth, longest_path_through(depths_after(window.gates))))
            return false;
        for (size_t wire = 0; wire < window.sites.size(); ++wire) depths[window.sites[wire]] = after[wire];
        return true;
    }

    bool replaces_from(int start) {
        grow(start);
        // A tree needs a gate on each edge.
        if (window.cost < std::ssize(window.sites) || members.size() == 1) return false;
        describe();
        const Circuit* replacement = solver.replacement(window);
        if (!replacement) return false;
        std::ranges::sort(ancestors);
        for (int index : ancestors) write(index);
        if (solver.keeps_depth && !keeps_depth(*replacement)) return false;
        out.open_window();
        for (int index : members) out.include(index), is_written[index] = true;
        for (const Gate& gate : replacement->gates)
            out.add_moved(gate, [&](int qubit) { return window.sites[qubit]; });
        out.account.include(replacement->account);
        out.account.phase = wrapped(out.account.phase);
        return true;
    }

public:
    Circuit out;

    Sweep(const CircuitPtr& circuit, WindowSolver& solver, Random& random)
        : gates(circuit->gates),
          end(gates.size()),
          solver(solver),
          random(random),
          neighbours(end, {{}, {end, end, end}}),
          is_written(end),
          last_link(circuit->qubits, NOWHERE),
          seen_from(end, NOWHERE),
          depths(circuit->qubits),
          out(circuit) {
        if (solver.keeps_depth) measure_paths();
        std::vector<std::pair<int, int>> last(circuit->qubits, {NOWHERE, 0});
        for (int index = 0; index < end; ++index)
            for (int leg = 0; int qubit : circuit->qubits_of(gates[index])) {
                const auto [earlier, its_leg] = last[qubit];
                if (gates[index].is_entangler() || gates[index].kind == Kind::OPAQUE)
                    last_link[qubit] = index;
                if (earlier != NOWHERE) neighbours[earlier].after[its_leg] = index;
                neighbours[index].before[leg] = earlier, last[qubit] = {index, leg};
                leg += !gates[index].is_fence();  // No window looks past a fence.
            }
    }

    bool run() {
        bool changed = false, goes_on = true;
        for (int index = 0; index < end; ++index) {
            if (index % 64 == 0) goes_on = goes_on && solver.goes_on();
            if (is_written[index]) continue;
            if (goes_on && gates[index].is_entangler() && replaces_from(index))
                changed = true;
            else
                write(index);
        }
        return changed;
    }
};

}  // namespace

CircuitPtr with_windows_replaced(const CircuitPtr& circuit, WindowSolver& solver, Random& random) {
    Sweep sweep(circuit, solver, random);
    return sweep.run() ? sweep.out.finished() : circuit;
}

}  // namespace qutuner
