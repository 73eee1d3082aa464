#include "rewrite/rewrites.hpp"

#include "ir/timing.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"
#include "testing/circuits.hpp"
#include "testing/test.hpp"

namespace qutuner {

TEST(each_rewrite_keeps_the_meaning_and_adds_no_entangler) {
    for (int seed = 0; seed < 20; ++seed) {
        const CircuitPtr source = seed % 2 ? random_circuit(4, 60, seed)
                                           : random_circuit(4, 40, seed, {"x", "cx", "ccx", "ccx", "t"});
        Work work(3);
        for (const CircuitPtr& result :
             {simplified(source), folded(source), without_swaps(source), lowered(source),
              with_toffolis_paired(source), with_pairs_merged(source), with_pairs_mirrored(source),
              rescheduled(folded(without_swaps(source))), with_windows_resynthesised(source, 4, work, seed)})
            EXPECT(does_the_same(source, result) && result->cost() <= source->cost());
        EXPECT(does_the_same(source, with_known_states_used(source), true));
    }
}

TEST(windows_that_keep_depth_never_add_to_it) {
    int deepened = 0;
    for (int seed = 0; seed < 12; ++seed) {
        const CircuitPtr source =
            with_pairs_merged(random_circuit(6, 120, seed, {"h", "t", "cx", "cx", "cx"}));
        Work work(3), other(3);
        const CircuitPtr kept = with_windows_resynthesised(source, 4, work, seed, true);
        EXPECT(does_the_same(source, kept) && entangling_depth(*kept) <= entangling_depth(*source));
        EXPECT(kept->cost() < source->cost());
        deepened +=
            entangling_depth(*with_windows_resynthesised(source, 4, other, seed)) > entangling_depth(*kept);
    }
    EXPECT(deepened > 0);
}

TEST(any_block_on_one_pair_takes_three_entanglers) {
    for (int seed = 0; seed < 30; ++seed) {
        const CircuitPtr source = random_circuit(2, 16, seed, {"u", "h", "cx", "cz", "rzz"}),
                         merged = with_pairs_merged(source);
        EXPECT(does_the_same(source, merged) && merged->cost() <= 3);
    }
}

TEST(windows_that_are_cut_short_replay_from_their_stop) {
    const CircuitPtr source = random_circuit(6, 300, 1, {"h", "t", "cx", "cx", "cx"});
    Work whole(20), cut(20, 4), again(20, 4);
    const CircuitPtr first = with_windows_resynthesised(source, 4, cut, 1);
    EXPECT(cut.stop() == 4 && does_the_same(source, first));
    EXPECT(with_windows_resynthesised(source, 4, again, 1)->gates.size() == first->gates.size());
    EXPECT(with_windows_resynthesised(source, 4, whole, 1)->cost() < first->cost() && whole.stop() == 0);
}

}  // namespace qutuner
