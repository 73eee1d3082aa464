#include "rewrite/link_schedule.hpp"

namespace qutuner {

bool LinkSchedule::goes_on(int move, double until) {
    constexpr int BETWEEN_CHECKS = 1024;
    return work.done < until && walk.region.links > 1 && (move % BETWEEN_CHECKS || !work.is_cut_short());
}

// The walk may stray above its fewest links by a share that falls to nothing. It leaves the last region that
// had those, so ties move on.
void LinkSchedule::shorten(Region& best, double allowance, double stray) {
    constexpr double COLD_SHARE = 0.05;
    const double until = work.done + allowance;
    walk.region = best;
    for (int move = 1; goes_on(move, until); ++move) {
        const double heat = stray * ((until - work.done) / allowance - COLD_SHARE);
        const bool climbs = heat > 0 && walk.region.links < best.links * (1 + heat) && !random.below(5);
        if (climbs && walk.region.links <= best.links) best = walk.region;
        walk.step(climbs ? 1 + !random.below(4) : 0);
    }
    if (walk.region.links <= best.links) best = walk.region;
}

// Anneals the whole price, which is too slow to follow while links are what counts.
void LinkSchedule::polish(Region& best, double allowance, const RegionPrice& price) {
    const double until = work.done + allowance, hottest = 1.5 * std::max(price.per_gate, price.per_layer / 8);
    double now = price(best), lowest = now;
    walk.region = kept = best;
    for (int move = 1; goes_on(move, until); ++move) {
        if (!walk.step(price.per_layer > 1 && !random.below(8))) continue;
        const double next = price(walk.region), temperature = hottest * (until - work.done) / allowance;
        work.done += 0.15 + 0.006 * best.size();
        if (next <= now || next - now < -temperature * std::log(random.unit()))
            kept = walk.region, now = next;
        else
            walk.region = kept;
        if (now < lowest) best = kept, lowest = now;
    }
}

// A walk scrambles what a regular circuit has by way of depth. A careful round keeps a region only if it is
// no worse once it is polished.
void LinkSchedule::run_round(std::vector<Element>& elements, const Rules& rules, double allowance,
                             bool is_careful) {
    constexpr int SHORTENED_LINKS = 300, CAREFUL_LINKS = 50, POLISHED_LINKS = 60;
    const double until = work.done + allowance, per_element = allowance / elements.size();
    auto passes = [&](int count, int links, double ends, auto rewrite) {
        for (; count > 0 && work.done < ends && work.goes_on(); --count) {
            work.done += 0.15 * elements.size();
            const double per_piece = std::max(0.0, ends - work.done) / count / elements.size();
            elements = with_regions_rewritten(elements, rules, links, random,
                                              [&](Region& region, const RegionPrice& price) {
                                                  work.done += 3;
                                                  if (work.goes_on())
                                                      rewrite(region, per_piece * region.size(), price);
                                              });
        }
    };
    // Too short a walk would not come down again, and nor would a high one where every pair may be linked.
    auto stray_for = [&](const Region& region, double allowed) {
        constexpr double ENOUGH = 50;  // Microseconds for each piece.
        const double most = (rules.permutes ? 0.15 : 0.45) * random.between(0.4, 1.6);
        return most * std::clamp(allowed / region.size() / ENOUGH - 0.1, 0.0, 1.0);
    };
    // Where one region has every wire, few long walks do better than many short ones.
    const int most_passes = rules.wires <= Region::MOST_WIRES ? 4 : 20;
    const int count = std::clamp<double>(std::sqrt(per_element), 2, most_passes);
    // However short the round, polishing needs some time for each element to undo the scrambling.
    const double shortened = until - std::clamp(9 / per_element, 0.18, 0.5) * allowance;
    if (is_careful)
        passes(count, CAREFUL_LINKS, shortened,
               [&](Region& region, double allowed, const RegionPrice& price) {
                   Region tried = region;
                   shorten(tried, 0.6 * allowed, stray_for(region, allowed) / 2),
                       polish(tried, 0.4 * allowed, price);
                   if (price(tried) <= price(region)) region = std::move(tried);
               });
    else
        passes(count, SHORTENED_LINKS, shortened, [&](Region& region, double allowed, const RegionPrice&) {
            shorten(region, allowed, stray_for(region, allowed));
        });
    passes(std::clamp(count / 2, 2, 6), POLISHED_LINKS, until,
           [&](Region& region, double allowed, const RegionPrice& price) { polish(region, allowed, price); });
}

bool LinkSchedule::improves(std::vector<Element>& best, const Rules& rules, double allowance) {
    constexpr double GROWTH = 3, DAMAGE = 0.003;
    constexpr int PATIENCE = 4;
    auto links_in = [](const auto& elements) { return std::ranges::count_if(elements, &Element::is_link); };
    const double until = work.done + allowance, given = demerit_of(best, rules);
    double lowest = given, length = std::min<double>(links_in(best), 40) * best.size();
    bool is_careful = rules.depth_weight > 1;
    for (int idle = 0; idle < PATIENCE && until - work.done > 0.02 * allowance && work.goes_on();
         length *= GROWTH) {
        const double left = until - work.done;
        std::vector<Element> elements = best;
        run_round(elements, rules, left < 2 * length ? left : length, is_careful);
        idle = links_in(elements) < links_in(best) ? 0 : idle + 1;
        const double reached = demerit_of(elements, rules);
        if (reached > lowest + DAMAGE) is_careful = !is_careful;
        if (reached < lowest) best = std::move(elements), lowest = reached;
    }
    return lowest < given;
}

}  // namespace qutuner
