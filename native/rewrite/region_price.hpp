// What a region costs the whole circuit, in links: its own, its one-qubit gates, and its share of the depth.
#pragma once

#include <algorithm>
#include <cmath>

#include "rewrite/region.hpp"

namespace qutuner {

// A wire as it stands after some gates, read in either direction. It estimates the one-qubit gates that turn
// each letter to the axis on which the device's entangler needs it.
struct Track {
    enum Role { ALONG_Z, ALONG_X };
    static constexpr int TILT = 2, MOST_GATES = 2 * TILT;  // A pulse comes with a turn about Z.

    int depth = 0;
    uint8_t gates = 0;  // Since its last link.
    uint8_t axes = 0;   // The letter along Z, and above it that along X. Either is 0 while it is open.

    int price(Role role, int letter) const { return CHANGES[role][letter][axes] >> 4; }
    void use(Role role, int letter) {
        const int change = CHANGES[role][letter][axes];
        gates = std::min(gates + (change >> 4), MOST_GATES), axes = change & 15;
    }

private:
    // The gates, and below them the new axes.
    static constexpr auto CHANGES = [] {
        std::array<std::array<std::array<uint8_t, 16>, 4>, 2> changes{};
        for (int letter = 1; letter < 4; ++letter)
            for (int axes = 0; axes < 16; ++axes) {
                const int z = axes & 3, x = axes >> 2;
                changes[ALONG_Z][letter][axes] =
                    (z ? z != letter : x == letter) ? TILT << 4 | letter : x << 2 | letter;
                changes[ALONG_X][letter][axes] =
                    z == letter ? TILT << 4 | letter << 2 : (x && x != letter) << 4 | letter << 2 | z;
            }
        return changes;
    }();
};

struct Entangler {
    bool has_target;     // One leg, whichever suits, is along X.
    int layers_of_gate;  // That a one-qubit gate adds to the depth.

    // Gives the one-qubit gates that it closes.
    int add_link(Track& a, int letter_a, Track& b, int letter_b) const {
        using enum Track::Role;
        const bool targets_a = has_target && a.price(ALONG_X, letter_a) + b.price(ALONG_Z, letter_b) <
                                                 a.price(ALONG_Z, letter_a) + b.price(ALONG_X, letter_b);
        a.use(Track::Role(targets_a), letter_a), b.use(Track::Role(has_target && !targets_a), letter_b);
        const int gates = a.gates + b.gates;
        a.depth = b.depth =
            1 + std::max(a.depth + layers_of_gate * a.gates, b.depth + layers_of_gate * b.gates);
        a.gates = b.gates = 0;
        return gates;
    }
};

// Paths count less the shorter they are than the longest, so that there is a slope where many are longest.
class PathWeights {
    std::vector<double> by_length;

public:
    const double softness;

    PathWeights(int longest, double softness) : by_length(longest + int(20 * softness)), softness(softness) {
        for (int length = 0; length < std::ssize(by_length); ++length)
            by_length[length] = std::exp((length - longest) / softness);
    }
    double operator()(int length) const { return by_length[std::min<size_t>(length, by_length.size() - 1)]; }
};

struct RegionPrice {
    // What follows the region on a wire.
    struct Sequel {
        int depth = 0, gates = 0, letter = 0;
        Track::Role role = Track::ALONG_Z;
    };
    Entangler entangler;
    const PathWeights& weights;
    double per_gate, per_layer;
    std::array<Track, Region::MOST_WIRES> before{};
    std::array<Sequel, Region::MOST_WIRES> after{};
    double other_paths = 0;  // The weight of those on other wires.

    double operator()(const Region& region) const {
        auto tracks = before;
        int gates = 0;
        for (const Piece piece : region.gates()) {
            const int a = first_wire(piece), b = last_wire(piece);
            if (a == b)
                tracks[a].use(Track::ALONG_Z, letter_at(piece, a));
            else
                gates += entangler.add_link(tracks[a], letter_at(piece, a), tracks[b], letter_at(piece, b));
        }
        double paths = other_paths;
        for (int wire = 0; wire < region.wires; ++wire) {
            const Sequel& sequel = after[wire];
            const Piece next = region.output(wire, std::max(sequel.letter, 1));
            Track& track = tracks[first_wire(next)];
            if (sequel.letter) track.use(sequel.role, letter_at(next, first_wire(next)));
            const int last = std::min(track.gates + sequel.gates, Track::MOST_GATES);
            gates += last, paths += weights(track.depth + entangler.layers_of_gate * last + sequel.depth);
        }
        return region.links + per_gate * gates + per_layer * weights.softness * std::log(paths);
    }
};

}  // namespace qutuner
