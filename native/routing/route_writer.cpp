#include "routing/route_writer.hpp"

#include "routing/router.hpp"
#include "routing/toffoli_forms.hpp"

namespace qutuner {

namespace {

// Follows the contents of every site.
class SiteTracker : public RouteListener {
protected:
    const Coupling& coupling;

    const ToffoliForm& form_at(const std::array<int, 3>& sites, int index) const {
        return toffoli_forms(coupling.adjacent(sites[0], sites[2]))[index];
    }
    void settle(int content, int site) { origin[site] = content, exits[content] = site; }

public:
    std::vector<int> origin, exits;  // Where what is now at each site began, and the other way round.

    explicit SiteTracker(const Coupling& coupling)
        : coupling(coupling), origin(identity_permutation(coupling.size)), exits(origin) {}

    void on_task(int) override {}
    void on_bridge(int, int) override {}
    void on_swap(int a, int b, int) override {
        const int first = origin[a], second = origin[b];
        settle(first, b), settle(second, a);
    }
    void on_toffoli(int, const std::array<int, 3>& sites, int index) override {
        const int contents[] = {origin[sites[0]], origin[sites[1]], origin[sites[2]]};
        for (int i = 0; i < 3; ++i) settle(contents[form_at(sites, index).order[i]], sites[i]);
    }
};

class RouteWriter : public SiteTracker {
    const Schedule& schedule;
    const std::vector<int>& starts;
    std::vector<int> next_prelude, written_at;

    int site_of(int qubit) const { return exits[starts[qubit]]; }
    void begin(int task) {
        for (const auto& leg : schedule.legs(schedule.tasks[task]))
            for (int& run = next_prelude[leg.wire]; run <= leg.run; ++run)
                for (int index : schedule.prelude(run)) write(index);
    }

public:
    Circuit out;

    RouteWriter(const CircuitPtr& circuit, const Schedule& schedule, const Coupling& coupling,
                const std::vector<int>& starts)
        : SiteTracker(coupling),
          schedule(schedule),
          starts(starts),
          next_prelude(schedule.first_run),
          written_at(schedule.tasks.size()),
          out(circuit) {}

    void write(int index) {
        out.open_window(index);
        out.add_moved(schedule.circuit.gates[index], [&](int qubit) { return site_of(qubit); });
    }
    void on_task(int task) override {
        begin(task);
        written_at[task] = out.gates.size();
        write(schedule.tasks[task].gate);
    }
    void on_swap(int a, int b, int absorbing_task) override {
        if (absorbing_task != NOWHERE) {
            const int place = written_at[absorbing_task];
            out.gates[place] = {out.gates[place].qubits[0], {}}, out.windows[place] = -1;
            write(schedule.tasks[absorbing_task].gate);
        }
        out.open_window(), out.add({Kind::SWAP, {a, b}});
        SiteTracker::on_swap(a, b, absorbing_task);
    }
    void on_bridge(int task, int middle) override {
        begin(task), out.open_window(schedule.tasks[task].gate);
        const Qubits& qubits = schedule.circuit.gates[schedule.tasks[task].gate].qubits;
        for (int twice = 0; twice < 2; ++twice)
            out.cx(site_of(qubits[0]), middle), out.cz(middle, site_of(qubits[1]));
    }
    void on_toffoli(int task, const std::array<int, 3>& sites, int index) override {
        begin(task), out.open_window(schedule.tasks[task].gate);
        form_at(sites, index).append_to(out, sites);
        out.account.phase = wrapped(out.account.phase);
        SiteTracker::on_toffoli(task, sites, index);
    }
};

}  // namespace

std::vector<int> settled_starts(const Schedule& schedule, const Coupling& coupling, const Route& route) {
    std::vector<int> starts = route.starts;
    if (!std::ranges::count(starts, NOWHERE)) return starts;
    // A qubit placed late starts wherever the empty site that it took began, which only a replay shows.
    SiteTracker tracker(coupling);
    RoutingState state(schedule, coupling, route.starts, &tracker);
    for (const Move& move : route.moves) {
        if (move.type == Move::PLACE) starts[move.a] = tracker.origin[move.b];
        state.apply(move);
    }
    const int first = std::ranges::max(starts);
    auto spare = coupling.nearest[first == NOWHERE ? coupling.sites[0] : first].begin();
    for (int& site : starts)
        while (site == NOWHERE)
            if (int next = *spare++; !std::ranges::count(starts, next)) site = next;
    return starts;
}

CircuitPtr written(const CircuitPtr& circuit, const Schedule& schedule, const Coupling& coupling,
                   const Route& route) {
    const std::vector<int> starts = settled_starts(schedule, coupling, route);
    RouteWriter writer(circuit, schedule, coupling, starts);
    RoutingState state(schedule, coupling, route.starts, &writer);
    for (const Move& move : route.moves) state.apply(move);
    for (int index : schedule.tail) writer.write(index);
    lay_out(writer.out, starts, writer.exits);
    return writer.out.finished();
}

}  // namespace qutuner
