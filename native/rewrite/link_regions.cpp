#include "rewrite/link_regions.hpp"

#include <algorithm>

namespace qutuner {

namespace {

struct Totals {
    int links = 1, gates = 1, depth = 1;  // One more than there are, so that each has a log.
    std::vector<Track> tracks;

    explicit Totals(const Rules& rules) : tracks(rules.wires), entangler(rules.entangler) {}

    void add(const Element& element) {
        Track& track = tracks[element.a];
        if (!element.is_link()) return track.use(Track::ALONG_Z, element.letter_a);
        gates += entangler.add_link(track, element.letter_a, tracks[element.b], element.letter_b), ++links;
        depth = std::max(depth, track.depth);
    }

private:
    Entangler entangler;
};

class RegionSweep {
    // Where a wire of the given circuit is by now, and what its letters have become.
    struct Carried {
        int wire;
        std::array<uint8_t, 4> letters{0, 1, 2, 3};
    };
    struct Ahead {
        std::array<int, 2> next;         // The elements on `a` and on `b`.
        std::array<Track, 2> from_here;  // To the end of the circuit.
    };
    const std::vector<Element>& elements;
    const int end;
    const Rules& rules;
    Random& random;
    std::vector<Ahead> ahead;
    std::vector<int> fronts;  // The first element of each wire that is in no region.
    std::vector<Carried> carried;
    Totals given, written;

    std::vector<int> wires, slots, rotations;  // The region's wires, each wire's place among them, its terms.
    Region region;

    void admit(int wire) { slots[wire] = wires.size(), wires.push_back(wire); }

    void take(int index) {
        auto leg = [&](int wire, int letter) {
            return letter_on(slots[wire], carried[wire].letters[letter]);
        };
        const Element& element = elements[index];
        Piece piece = leg(element.a, element.letter_a);
        if (element.is_link())
            piece |= leg(element.b, element.letter_b), ++region.links;
        else
            rotations.push_back(element.term), piece |= Piece(rotations.size()) << Region::NUMBER_SHIFT;
        region.pieces.push_back(piece);
        fronts[element.b] = ahead[index].next[1], fronts[element.a] = ahead[index].next[0];
    }

    // Takes elements in their order, and each wire that they reach while there is room.
    void grow(int start, int most_wires, int most_links) {
        for (int wire : wires) slots[wire] = NOWHERE;
        wires.clear(), rotations.clear(), region.pieces.clear(), region.links = 0;
        admit(elements[start].a);
        while (region.links < most_links && rotations.size() < Region::MOST_ROTATIONS) {
            int ready = end, blocked = end;
            for (int wire : wires) {
                if (fronts[wire] == end) continue;
                const int index = fronts[wire], other = elements[index].a + elements[index].b - wire;
                if (slots[other] == NOWHERE)
                    blocked = std::min(blocked, index);
                else if (fronts[other] == index)
                    ready = std::min(ready, index);
            }
            if (blocked < ready && std::ssize(wires) < most_wires)
                admit(slots[elements[blocked].a] == NOWHERE ? elements[blocked].a : elements[blocked].b);
            else if (ready < end)
                take(ready);
            else
                break;
        }
        region.wires = wires.size(), region.permutes = rules.permutes, region.unlinked_later = 0;
        for (int slot = 0; slot < region.wires; ++slot) {
            region.coupled[slot] = 0;
            for (int other = 0; other < region.wires; ++other)
                region.coupled[slot] |= (other != slot && rules.may_link(wires[slot], wires[other])) << other;
            region.unlinked_later |= (rules.ends_anywhere(wires[slot]) && !rest_of(wires[slot]).depth)
                                     << slot;
            for (int letter : {1, 2}) region.pieces.push_back(letter_on(slot, letter));
        }
    }

    RegionPrice::Sequel rest_of(int wire) const {
        if (fronts[wire] == end) return {};
        const Element& next = elements[fronts[wire]];
        const Track& rest = ahead[fronts[wire]].from_here[next.a != wire];
        const int letter = next.a == wire ? next.letter_a : next.letter_b;
        return {rest.depth, rest.gates, carried[wire].letters[letter],
                Track::Role((rest.axes & 3) != letter)};
    }

    RegionPrice price(const PathWeights& weights) const {
        RegionPrice price{rules.entangler, weights, rules.gate_weight * given.links / given.gates,
                          rules.depth_weight * given.links / given.depth};
        price.other_paths = 1e-9;
        for (int wire = 0; wire < rules.wires; ++wire) {
            const Track before = written.tracks[carried[wire].wire];
            const RegionPrice::Sequel after = rest_of(wire);
            if (slots[wire] == NOWHERE)
                price.other_paths +=
                    weights(before.depth + Track::TILT * rules.entangler.layers_of_gate + after.depth);
            else
                price.before[slots[wire]] = before, price.after[slots[wire]] = after;
        }
        return price;
    }

    void write() {
        auto place_of = [&](int slot) { return Wire(carried[wires[slot]].wire); };
        for (const Piece piece : region.gates()) {
            const int a = first_wire(piece), b = last_wire(piece);
            const Link link{place_of(a), place_of(b), uint8_t(letter_at(piece, a)),
                            uint8_t(letter_at(piece, b))};
            out.push_back({link, a == b ? rotations[(piece >> Region::NUMBER_SHIFT) - 1] : NOWHERE});
            written.add(out.back());
        }
        std::array<int, Region::MOST_WIRES> arrivals;
        for (int slot = 0; slot < region.wires; ++slot) {
            const int arrival = first_wire(region.output(slot, 1));
            for (uint8_t& letter : std::span(carried[wires[slot]].letters).subspan(1))
                letter = letter_at(region.output(slot, letter), arrival);
            arrivals[slot] = place_of(arrival);
        }
        for (int slot = 0; slot < region.wires; ++slot) carried[wires[slot]].wire = arrivals[slot];
    }

public:
    std::vector<Element> out;

    RegionSweep(const std::vector<Element>& elements, const Rules& rules, Random& random)
        : elements(elements),
          end(elements.size()),
          rules(rules),
          random(random),
          ahead(end),
          fronts(rules.wires, end),
          given(rules),
          written(rules),
          slots(rules.wires, NOWHERE) {
        for (int wire = 0; wire < rules.wires; ++wire) carried.push_back({wire});
        for (int index = end; index-- > 0;) {
            const Element& element = elements[index];
            given.add(element);
            ahead[index] = {{fronts[element.a], fronts[element.b]},
                            {given.tracks[element.a], given.tracks[element.b]}};
            fronts[element.a] = fronts[element.b] = index;
        }
        out.reserve(end);
    }

    void run(int links, const std::function<void(Region&, const RegionPrice&)>& rewrite) {
        constexpr int WIRES = Region::MOST_WIRES;
        const PathWeights weights(given.depth, 1 + 0.03 * given.depth);
        for (int start = 0; start < end; ++start)
            while (fronts[elements[start].a] == start) {
                // Regions of unequal sizes meet elsewhere in each pass.
                const int most_wires = WIRES - (rules.wires > WIRES ? random.below(WIRES / 3) : 0);
                grow(start, most_wires, links / 2 + random.below(links));
                if (region.links > 1) rewrite(region, price(weights));
                write();
            }
    }
};

}  // namespace

std::vector<Element> with_regions_rewritten(const std::vector<Element>& elements, const Rules& rules,
                                            int links, Random& random,
                                            const std::function<void(Region&, const RegionPrice&)>& rewrite) {
    RegionSweep sweep(elements, rules, random);
    sweep.run(links, rewrite);
    return std::move(sweep.out);
}

double demerit_of(const std::vector<Element>& elements, const Rules& rules) {
    Totals totals(rules);
    for (const Element& element : elements) totals.add(element);
    return std::log(totals.links) + rules.gate_weight * std::log(totals.gates) +
           rules.depth_weight * std::log(totals.depth);
}

}  // namespace qutuner
