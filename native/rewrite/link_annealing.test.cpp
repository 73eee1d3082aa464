#include "rewrite/link_annealing.hpp"

#include "rewrite/numerical_windows.hpp"
#include "rewrite/windows.hpp"
#include "routing/router.hpp"
#include "testing/circuits.hpp"
#include "testing/test.hpp"

namespace qutuner {

TEST(anytime_rewrites_keep_the_meaning_and_the_couplers) {
    int given = 0, left = 0;
    for (int seed = 0; seed < 12; ++seed) {
        const Coupling coupling = seed % 2 ? grid(2, 3) : grid(1, 6);
        const Latitude latitude{coupling, true, 5, seed % 3 == 0};
        const CircuitPtr source = random_circuit(5, 30, seed, {"h", "t", "s", "cx", "cx", "rzz", "ccx"});
        Work none(0), some(4), more(4), most(8);
        const CircuitPtr routed = with_pairs_merged(route_by_swaps(source, coupling, {}, none, seed));
        const CircuitPtr annealed = with_links_annealed(routed, latitude, some, seed);
        for (const CircuitPtr& result : {annealed, with_windows_rerouted(routed, more, seed, false),
                                         with_windows_instantiated(routed, latitude, 4, false, most, seed)})
            EXPECT(does_the_same(source, result) && fits(*result, coupling) &&
                   result->cost() <= routed->cost());
        given += routed->cost(), left += annealed->cost();
    }
    EXPECT(left < 0.9 * given);
}

TEST(annealing_that_is_cut_short_replays_from_its_stop) {
    const Coupling coupling = grid(1, 6);
    const Latitude latitude{coupling, false, 0, false};
    const CircuitPtr source = random_circuit(6, 200, 1, {"h", "t", "cx", "cx", "cx"});
    Work hurried(1e5, 0, 0.02);
    const CircuitPtr first = with_links_annealed(source, latitude, hurried, 1);
    Work again(1e5, hurried.stop());
    EXPECT(hurried.stop() && does_the_same(source, first));
    EXPECT(with_links_annealed(source, latitude, again, 1)->is_like(*first));
}

TEST(annealing_ends_once_it_has_stopped_paying) {
    const Coupling coupling = grid(1, 3);
    Work work(1e4);
    with_links_annealed(random_circuit(3, 20, 1, {"h", "cx"}), {coupling, false, 0, false}, work, 1);
    EXPECT(work.rewrites > 0 && work.done < 0.01 * work.allowance);
}

}  // namespace qutuner
