// What the replay of one link of a certificate is given, and what it answers.
#pragma once

#include <string>

#include "verify/listing.hpp"

// As `Change` in certificate.py. READ is replayed as WINDOWS.
enum class Change { READ, WINDOWS, UNOBSERVED, PAIRED, ROTATIONS };

struct Terms {
    bool from_zero = false, bits_only = false, phased = false;
    double allowance = 0;          // The most that may be lost.
    bool ends_at_barrier = false;  // The source does, on every qubit, but for its measurements.
};

// Two pieces of control flow, by their roles, that the caller still has to compare.
struct Counterparts {
    int before, after;
    Wires wires;  // For each wire of the later one, the earlier one's wire that holds the same qubit.
};

struct Replayed {
    std::string fault;  // Empty if the link holds.
    double lost = 0;    // A bound on the distance between the two, in operator norm.
    double phase = 0;   // By which the later one leads.
    std::vector<Counterparts> counterparts;
};

// Thrown within a replay, and caught before it returns.
struct Mismatch {
    std::string cause;
};

// For each operation of two listings, the number of its window.
struct Numbering {
    std::vector<int> before, after;
};

// In each of these, `before` is taken to leave its spare wires as |0>, as the link before it has shown.
Replayed replay_windows(const Listing& before, const Listing& after, const Numbering& numbering,
                        Change change, const Terms& terms, Budget& budget);
Replayed replay_aligned(const Listing& before, const Listing& after, const Terms& terms, Budget& budget);
Replayed replay_rotations(const Listing& before, const Listing& after, const Terms& terms, Budget& budget);

// Gives each operation the number of its origin.
std::vector<int> numbers_by_origin(const Listing& listing, std::span<const int> numbers);
// The windows of two listings that have the same entanglers, or runs of them, on the same wires.
enum class Grain { GATES, RUNS };
Numbering aligned(const Listing& before, const Listing& after, Grain grain);
// For each wire of `before`, the wire of `after` that starts alike. The narrower one is padded.
Wires starting_partners(const Listing& before, const Listing& after);
