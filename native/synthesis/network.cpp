#include "synthesis/network.hpp"

#include <algorithm>
#include <stdexcept>

#include "ir/bloch.hpp"
#include "synthesis/stabiliser_state.hpp"

namespace qutuner {

namespace {

// What each link does to each pair of letters: two bits for either letter, and one for the sign.
const auto LINK_TABLE = [] {
    std::array<uint8_t, 256> table{};
    for (int key = 0; key < 256; ++key) {
        const Pauli first = Pauli::on(0, key >> 6), second = Pauli::on(1, key >> 4 & 3);
        Pauli pauli = Pauli::on(0, key >> 2 & 3).times(Pauli::on(1, key & 3));
        pauli.turn(first, 1), pauli.turn(second, 1), pauli.turn(first.times(second), -1);
        table[key] = pauli.negative << 4 | pauli.letter(0) << 2 | pauli.letter(1);
    }
    return table;
}();

// The first terms that are still to be written, as the links so far have left them.
class WaitingTerms {
    struct Entry {
        Pauli axis;
        int term;
        int blocker = NOWHERE;  // A term that it was last seen to wait for.
    };
    const std::vector<Network::Term>& terms;
    Frame frame;
    std::vector<Entry> entries;
    std::vector<bool> is_written;
    size_t reach, loaded = 0;
    int links = 0;

    bool is_blocked(size_t place) {
        Entry& entry = entries[place];
        if (entry.blocker != NOWHERE && !is_written[entry.blocker]) return true;
        while (place-- > 0)
            if (const int earlier = entries[place].term; !is_written[earlier] &&
                                                         !terms[earlier].is_grouped_with(terms[entry.term]) &&
                                                         entries[place].axis.anticommutes(entry.axis))
                return entry.blocker = earlier, true;
        return false;
    }

public:
    WaitingTerms(const Network& network, size_t reach)
        : terms(network.terms), frame(network.qubits()), is_written(terms.size()), reach(reach) {}

    bool empty() const { return entries.empty() && loaded == terms.size(); }
    void apply(const Link& link) {
        for (Entry& entry : entries) link.conjugate(entry.axis);
        if (loaded < terms.size()) frame.append(link);
        ++links;
    }
    void write_single_qubit_terms(const std::vector<int>& sites, Circuit& out) {
        do {
            for (; loaded < terms.size() && entries.size() < reach; ++loaded)
                entries.push_back({frame.image(terms[loaded].axis), int(loaded)});
            for (size_t place = 0; place < entries.size(); ++place) {
                const auto& [axis, term, blocker] = entries[place];
                if (axis.weight() != 1 || terms[term].place > links || is_blocked(place)) continue;
                const int qubit = axis.first_qubit();
                out.turn(sites[qubit], axis_of(axis.letter(qubit)),
                         terms[term].angle.negated_if(axis.negative));
                is_written[term] = true;
            }
        } while (std::erase_if(entries, [&](const Entry& entry) { return is_written[entry.term]; }) &&
                 loaded < terms.size());
    }
};

}  // namespace

void Link::conjugate(Pauli& pauli) const {
    const int letters = pauli.letter(a) << 2 | pauli.letter(b);
    const int result = LINK_TABLE[letter_a << 6 | letter_b << 4 | letters];
    if (result == letters) return;
    pauli.set(a, result >> 2 & 3), pauli.set(b, result & 3), pauli.negative ^= result >> 4;
}

void Link::append_to(Circuit& out, const std::vector<int>& sites) const {
    const std::pair<int, int> legs[] = {{sites[a], axis_of(letter_a)}, {sites[b], axis_of(letter_b)}};
    for (auto [site, axis] : legs)
        if (axis != Z) out.local(site, Rotation::to_z(axis));
    out.cz(sites[a], sites[b]);
    for (auto [site, axis] : legs)
        if (axis != Z) out.local(site, Rotation::to_z(axis).inverse());
}

Frame::Frame(int qubits) {
    xs.reserve(qubits), zs.reserve(qubits);
    for (int qubit = 0; qubit < qubits; ++qubit)
        xs.push_back(Pauli::on(qubit, 1)), zs.push_back(Pauli::on(qubit, 2));
}

Pauli Frame::preimage(int qubit, int letter) const {
    return letter == 1 ? xs[qubit] : letter == 2 ? zs[qubit] : xs[qubit].times(zs[qubit], 1);
}

// An output's letter follows from what the input commutes with.
Pauli Frame::image(const Pauli& input) const {
    Pauli output, product;
    for (int qubit = 0; qubit < qubits(); ++qubit)
        if (const int letter = input.anticommutes(zs[qubit]) | input.anticommutes(xs[qubit]) << 1)
            output.set(qubit, letter), product.multiply(preimage(qubit, letter));
    output.negative = product.negative != input.negative;
    return output;
}

void Frame::append(const Link& link) {
    const Pauli first = preimage(link.a, link.letter_a), second = preimage(link.b, link.letter_b);
    if (link.letter_a != 1) xs[link.a].multiply(second);
    if (link.letter_a != 2) zs[link.a].multiply(second);
    if (link.letter_b != 1) xs[link.b].multiply(first);
    if (link.letter_b != 2) zs[link.b].multiply(first);
}

void Frame::strip(const Link& link) {
    for (auto* rows : {&xs, &zs})
        for (Pauli& row : *rows) link.conjugate(row);
}

void Network::rotate(const Pauli& axis, Angle angle, int only_qubit) {
    constexpr size_t FURTHEST_TWIN = 2048;
    if (!angle.value) return;
    auto is_clifford = [&] { return !angle.is_free() && is_multiple(angle.value, QUARTER); };
    if (!is_clifford()) {
        const auto end = terms.rbegin() + std::min(terms.size(), FURTHEST_TWIN);
        auto term = terms.rbegin();
        for (; term != end && !term->axis.anticommutes(axis); ++term)
            if (!angle.is_free() && !term->angle.is_free() && term->axis.has_letters_of(axis)) break;
        const bool merges = term != end && term->axis.has_letters_of(axis);
        if (merges) angle.value += term->angle.negated_if(axis.negative).value;
        if (merges && is_clifford()) {
            terms.erase(std::next(term).base());
        } else {
            angle = angle.negated_if(axis.negative);
            if (merges)
                term->angle = angle;
            else if (from_zero && term == terms.rend() && axis.is_diagonal() && !angle.is_free())
                account.phase -= angle.value / 2;
            else
                terms.emplace_back(axis, angle).axis.negative = false;
            return;
        }
    }
    const int quarters = std::lround(std::remainder(account.squared_off(angle.value) / QUARTER, 8));
    if (!quarters) return;
    const Pauli& about = turns.emplace_back(axis, quarters).axis;  // `axis` may be one of the rows.
    for (int qubit = std::max(only_qubit, 0); qubit < (only_qubit < 0 ? qubits() : only_qubit + 1); ++qubit)
        xs[qubit].turn(about, -quarters), zs[qubit].turn(about, -quarters);
}

void Network::add(const Gate& gate, const std::vector<int>& index_of) {
    auto at = [&](int leg) { return index_of[gate.qubits[leg]]; };
    // Right angles about two commuting axes, and back about their product.
    auto note = [&](const Pauli& first, const Pauli& second) {
        turns.push_back({first, 1}), turns.push_back({second, 1}), turns.push_back({first.times(second), -1});
        account.phase += PI / 4;
    };
    const int legs = gate.qubits.size();
    if (gate.pinned) throw std::invalid_argument("a free angle must stay on the device's own gate");
    if (gate.kind == Kind::LOCAL) {
        Rotation rotation = gate.rotation;
        if (rotation.keeps_z_axis()) account.make_polar(rotation);
        const Euler euler(rotation);
        const int q = at(0);
        rotate(zs[q], {euler.first}, q), rotate(xs[q], {euler.tilt}, q), rotate(zs[q], {euler.last}, q);
    } else if (gate.kind == Kind::SWAP) {
        note(xs[at(0)].times(xs[at(1)]), zs[at(0)].times(zs[at(1)]));
        std::swap(xs[at(0)], xs[at(1)]), std::swap(zs[at(0)], zs[at(1)]);
    } else if (gate.kind == Kind::CZ) {
        note(zs[at(0)], zs[at(1)]);
        xs[at(0)].multiply(zs[at(1)]), xs[at(1)].multiply(zs[at(0)]);
    } else if (gate.kind == Kind::CX || gate.kind == Kind::CCX) {
        const int target = gate.qubits[legs - 1];
        add({target, Rotation::hadamard()}, index_of);
        add({gate.kind == Kind::CX ? Kind::CZ : Kind::CCZ, gate.qubits}, index_of);
        add({target, Rotation::hadamard().inverse()}, index_of);
    } else {
        // CCZ is a rotation about every parity of its qubits; RZ and ZZ only about the whole one.
        const int whole = (1 << legs) - 1;
        if (gate.kind == Kind::CCZ) account.phase += CCZ_PHASE;
        for (int subset = gate.kind == Kind::CCZ ? 1 : whole; subset <= whole; ++subset) {
            Pauli parity;
            for (int leg = 0; leg < legs; ++leg)
                if (subset >> leg & 1) parity.multiply(zs[at(leg)]);
            const bool is_even = std::popcount(unsigned(subset)) % 2 == 0;
            rotate(parity, gate.kind == Kind::CCZ ? Angle{PI / 4}.negated_if(is_even) : gate.angle());
        }
    }
    if (std::abs(account.phase) > 8 * PI) account.phase = wrapped(account.phase);
}

std::vector<int> Network::write(const std::vector<Link>& links, const std::vector<int>& sites, Circuit& out,
                                size_t reach) const {
    const std::vector<int> own = identity_permutation(qubits());
    Frame rest = *this;
    WaitingTerms waiting(*this, reach);
    Network echo(qubits());  // The same Clifford gates, whose phase is compared with this network's.
    waiting.write_single_qubit_terms(sites, out);
    for (const Link& link : links) {
        link.append_to(out, sites);
        const Pauli first = echo.preimage(link.a, link.letter_a),
                    second = echo.preimage(link.b, link.letter_b);
        echo.turns.insert(echo.turns.end(), {{first, 1}, {second, 1}, {first.times(second), -1}});
        echo.append(link), rest.strip(link), waiting.apply(link);
        waiting.write_single_qubit_terms(sites, out);
    }
    echo.account.phase = links.size() % 8 * PI / 4;

    std::vector<int> ends;
    for (int output = 0; output < qubits(); ++output) {
        const Pauli &x = rest.xs[output], &z = rest.zs[output];
        if (!waiting.empty() || x.weight() != 1 || z.weight() != 1)
            throw std::logic_error("the links do not complete the network");
        const int qubit = x.first_qubit();
        Bloch clifford{{}};
        for (int letter : {1, 2, 3}) {
            const Pauli row = rest.preimage(output, letter);
            clifford.m[axis_of(letter)][axis_of(row.letter(qubit))] = row.negative ? -1 : 1;
        }
        out.local(sites[qubit], clifford.lifted()), echo.add({qubit, clifford.lifted()}, own);
        ends.push_back(qubit);
    }

    std::vector<int> places = ends;
    for (int output = 0; output < qubits(); ++output) {
        if (places[output] == output) continue;
        echo.add({Kind::SWAP, {output, places[output]}}, own);
        *std::find(places.begin() + output, places.end(), output) = places[output];
    }
    out.account.include({phase_over(echo).value(), account.rounded});
    return ends;
}

std::optional<double> Network::phase_over(const Network& other) const {
    StabiliserState state(qubits());
    for (auto turn = turns.rbegin(); turn != turns.rend(); ++turn) state.turn(turn->axis, turn->quarters);
    for (const Turn& turn : other.turns) state.turn(turn.axis, -turn.quarters);
    const auto phase = state.phase_at_zero();
    return phase ? std::optional(*phase + account.phase - other.account.phase) : std::nullopt;
}

}  // namespace qutuner
