#include "synthesis/network.hpp"

#include <algorithm>
#include <stdexcept>

#include "ir/bloch.hpp"
#include "synthesis/stabiliser_state.hpp"

Pauli Pauli::times(const Pauli& right, int quarters) const {
    Pauli out{x ^ right.x, z ^ right.z};
    // Each Y is i times XZ, and each Z that passes an X changes the sign.
    quarters += std::popcount(x & z) + std::popcount(right.x & right.z) - std::popcount(out.x & out.z);
    quarters += 2 * (std::popcount(z & right.x) + negative + right.negative);
    out.negative = quarters & 2;
    return out;
}

void Pauli::turn(const Pauli& axis, int quarters) {
    if (!anticommutes(axis)) return;
    if (quarters & 1) *this = axis.times(*this, -1);
    negative ^= bool(quarters & 2);
}

void Link::conjugate(Pauli& pauli) const {
    Pauli first = Pauli::on(a, letter_a), second = Pauli::on(b, letter_b);
    pauli.turn(first, 1), pauli.turn(second, 1), pauli.turn(first.times(second), -1);
}

void Link::append_to(Circuit& out, const std::vector<int>& sites) const {
    Rotation first = Rotation::to_z(axis_of(letter_a)), second = Rotation::to_z(axis_of(letter_b));
    out.local(sites[a], first), out.local(sites[b], second);
    out.cz(sites[a], sites[b]);
    out.local(sites[a], first.inverse()), out.local(sites[b], second.inverse());
}

Network::Network(int qubits, bool from_zero) : from_zero(from_zero) {
    for (int qubit = 0; qubit < qubits; ++qubit)
        xs.push_back(Pauli::on(qubit, 1)), zs.push_back(Pauli::on(qubit, 2));
}

void Network::rotate(Pauli axis, Angle angle) {
    angle = angle.negated_if(axis.negative);
    axis.negative = false;
    auto is_clifford = [&] { return !angle.is_free() && is_multiple(angle.value, QUARTER); };
    if (!is_clifford()) {
        auto term = terms.rbegin();
        for (; term != terms.rend() && !term->axis.anticommutes(axis); ++term) {
            if (term->axis.x != axis.x || term->axis.z != axis.z || term->angle.is_free() || angle.is_free())
                continue;
            angle.value += term->angle.value;
            if (!is_clifford()) return void(term->angle = angle);
            terms.erase(std::next(term).base());
            return rotate(axis, angle);
        }
        if (from_zero && term == terms.rend() && !axis.x && !angle.is_free())
            account.phase -= angle.value / 2;
        else
            terms.push_back({axis, angle});
    } else if (int quarters = std::lround(std::remainder(account.squared_off(angle.value) / QUARTER, 8))) {
        turns.push_back({axis, quarters});
        for (auto* rows : {&xs, &zs})
            for (Pauli& row : *rows) row.turn(axis, -quarters);
    }
}

void Network::note(std::initializer_list<Turn> factors, double phase) {
    turns.insert(turns.end(), factors);
    account.phase += phase;
}

void Network::add(const Gate& gate, const std::vector<int>& index_of) {
    auto at = [&](int leg) { return index_of[gate.qubits[leg]]; };
    int legs = gate.qubits.size();
    if (gate.angle.pinned) throw std::invalid_argument("a free angle must stay on the device's own gate");
    if (gate.kind == Kind::LOCAL) {
        Rotation rotation = gate.rotation;
        if (rotation.keeps_z_axis()) account.make_polar(rotation);
        const Euler euler(rotation);
        rotate(zs[at(0)], {euler.first}), rotate(xs[at(0)], {euler.tilt}), rotate(zs[at(0)], {euler.last});
    } else if (gate.kind == Kind::SWAP) {
        const Pauli xx = xs[at(0)].times(xs[at(1)]), zz = zs[at(0)].times(zs[at(1)]);
        note({{xx, 1}, {zz, 1}, {xx.times(zz), -1}}, PI / 4);
        std::swap(xs[at(0)], xs[at(1)]), std::swap(zs[at(0)], zs[at(1)]);
    } else if (gate.kind == Kind::CZ) {
        note({{zs[at(0)], 1}, {zs[at(1)], 1}, {zs[at(0)].times(zs[at(1)]), -1}}, PI / 4);
        xs[at(0)] = xs[at(0)].times(zs[at(1)]), xs[at(1)] = xs[at(1)].times(zs[at(0)]);
    } else {
        // CCZ is a rotation about every parity of its qubits; RZ and ZZ only about the whole one.
        int whole = (1 << legs) - 1;
        if (gate.kind == Kind::CCZ) account.phase += CCZ_PHASE;
        for (int subset = gate.kind == Kind::CCZ ? 1 : whole; subset <= whole; ++subset) {
            Pauli parity;
            for (int leg = 0; leg < legs; ++leg)
                if (subset >> leg & 1) parity = parity.times(zs[at(leg)]);
            bool is_even = std::popcount(unsigned(subset)) % 2 == 0;
            rotate(parity, gate.kind == Kind::CCZ ? Angle{PI / 4}.negated_if(is_even) : gate.angle);
        }
    }
}

std::vector<int> Network::write(const std::vector<Link>& links, const std::vector<int>& sites, Circuit& out,
                                Network& echo) const {
    Network rest = *this;
    const std::vector<int> own = identity_permutation(qubits());
    Circuit cliffords(qubits(), 0);
    auto write_single_qubit_terms = [&] {
        std::vector<Term> waiting;
        for (const Term& term : rest.terms) {
            auto blocks = [&](const Term& earlier) { return earlier.axis.anticommutes(term.axis); };
            if (!std::has_single_bit(term.axis.support()) || std::ranges::any_of(waiting, blocks)) {
                waiting.push_back(term);
                continue;
            }
            int qubit = std::countr_zero(term.axis.support());
            out.turn(sites[qubit], axis_of(term.axis.letter(qubit)),
                     term.angle.negated_if(term.axis.negative));
        }
        rest.terms = std::move(waiting);
    };
    write_single_qubit_terms();
    for (const Link& link : links) {
        link.append_to(out, sites), link.append_to(cliffords, own);
        for (Term& term : rest.terms) link.conjugate(term.axis);
        for (auto* rows : {&rest.xs, &rest.zs})
            for (Pauli& row : *rows) link.conjugate(row);
        write_single_qubit_terms();
    }

    std::vector<int> ends;
    for (int output = 0; output < qubits(); ++output) {
        const Pauli &x = rest.xs[output], &z = rest.zs[output];
        if (!rest.terms.empty() || !std::has_single_bit(x.support() | z.support()))
            throw std::logic_error("the links do not complete the network");
        int qubit = std::countr_zero(x.support());
        Bloch clifford{{}};
        for (auto [axis, row] : {std::pair{X, x}, {Y, x.times(z, 1)}, {Z, z}})
            clifford.m[axis][axis_of(row.letter(qubit))] = row.negative ? -1 : 1;
        out.local(sites[qubit], clifford.lifted()), cliffords.local(qubit, clifford.lifted());
        ends.push_back(qubit);
    }

    for (const Gate& gate : cliffords.gates) echo.add(gate, own);
    std::vector<int> places = ends;
    for (int output = 0; output < qubits(); ++output) {
        if (places[output] == output) continue;
        echo.add({Kind::SWAP, {output, places[output]}}, own);
        *std::find(places.begin() + output, places.end(), output) = places[output];
    }
    return ends;
}

std::optional<double> Network::phase_over(const Network& other) const {
    StabiliserState state(qubits());
    for (auto turn = turns.rbegin(); turn != turns.rend(); ++turn) state.turn(*turn);
    for (const Turn& turn : other.turns) state.turn({turn.axis, -turn.quarters});
    const auto phase = state.phase_at_zero();
    return phase ? std::optional(*phase + account.phase - other.account.phase) : std::nullopt;
}
