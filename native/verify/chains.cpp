#include "verify/chains.hpp"

namespace {

constexpr double CUT = 1e-12;  // The weight that one split may drop.
constexpr size_t MAX_BOND = 128;

Table transposed(const Table& table) {
    Table result{table.columns, table.rows, Amplitudes(table.entries.size())};
    for (size_t i = 0; i < table.rows; ++i)
        for (size_t j = 0; j < table.columns; ++j) result.row(j)[i] = table.row(i)[j];
    return result;
}

Table product(const Table& a, const Table& b, Budget& budget) {
    budget.spend(50.0 + a.entries.size() * b.columns);
    Table result{a.rows, b.columns, Amplitudes(a.rows * b.columns)};
    for (size_t i = 0; i < a.rows; ++i)
        for (size_t k = 0; k < a.columns; ++k) {
            const Complex factor = a.row(i)[k], *from = b.row(k);
            Complex* to = result.row(i);
            for (size_t j = 0; j < b.columns; ++j) to[j] += factor * from[j];
        }
    return result;
}

// table = left * right, with as few inner terms as CUT allows.
struct Factors {
    Table left, right;
    double lost;
};

// Gram-Schmidt with pivoting, which makes the rows of `right` orthonormal.
Factors orthonormal_rows(Table table, Budget& budget) {
    const size_t length = table.columns;
    std::vector<double> weight(table.rows);
    for (size_t i = 0; i < table.rows; ++i)
        for (size_t j = 0; j < length; ++j) weight[i] += norm(table.row(i)[j]);
    Table shares{0, table.rows, {}}, basis{0, length, {}};
    double left_over = 1;
    while (left_over > CUT && basis.rows < std::min(table.rows, length)) {
        budget.spend(100 + 2.5 * table.entries.size());
        if (basis.rows == MAX_BOND) throw OutOfBudget{};
        const size_t pivot = std::ranges::max_element(weight) - weight.begin();
        const double scale = 1 / std::sqrt(weight[pivot]);
        for (size_t j = 0; j < length; ++j) basis.entries.push_back(table.row(pivot)[j] * scale);
        const Complex* unit = basis.row(basis.rows++);
        left_over = 0, ++shares.rows;
        for (size_t i = 0; i < table.rows; ++i) {
            Complex share, *row = table.row(i);
            for (size_t j = 0; j < length; ++j) share += conj(unit[j]) * row[j];
            double rest = 0;
            for (size_t j = 0; j < length; ++j) rest += norm(row[j] = row[j] - share * unit[j]);
            shares.entries.push_back(share);
            left_over += weight[i] = rest;
        }
    }
    return {transposed(shares), std::move(basis), left_over};
}

Factors orthonormal_columns(const Table& table, Budget& budget) {
    Factors factors = orthonormal_rows(transposed(table), budget);
    return {transposed(factors.right), transposed(factors.left), factors.lost};
}

// Turns entries indexed by (a, b, c, d) into entries indexed by (a, c, b, d).
Amplitudes exchange_axes(const Amplitudes& entries, size_t b, size_t c, size_t d) {
    Amplitudes result(entries.size());
    for (size_t start = 0; start < entries.size(); start += b * c * d)
        for (size_t i = 0; i < b; ++i)
            for (size_t j = 0; j < c; ++j)
                std::copy_n(&entries[start + (i * c + j) * d], d, &result[start + (j * b + i) * d]);
    return result;
}

// The part of a site where its qubit has the given value.
Table slice(const Amplitudes& entries, size_t left, size_t right, int value) {
    Table result{left, right, Amplitudes(left * right)};
    for (size_t i = 0; i < left; ++i) std::copy_n(&entries[(2 * i + value) * right], right, result.row(i));
    return result;
}

}  // namespace

Chains::Chains(const Fused& circuit, Budget& budget)
    : chain_of(circuit.line_at_end.size()), line_at_end(circuit.line_at_end), chance_of_one(chain_of.size()) {
    for (int line = 0; line < int(chain_of.size()); ++line) adopt({{Site{line}}});
    for (const Block& block : circuit.blocks) run(block, budget);
    for (Chain& chain : chains)
        for (size_t place = chain.sites.size(); place-- > 0;) {
            move_centre(chain, place, budget);
            const Site& site = chain.sites[place];
            chance_of_one[site.line] = norm(slice(site.entries, site.left, site.right, 1).entries);
        }
}

size_t Chains::position(int line) const {
    const auto& sites = chains[chain_of[line]].sites;
    return std::ranges::find(sites, line, &Site::line) - sites.begin();
}

void Chains::adopt(Chain chain) {
    if (unused.empty()) unused.push_back(int(chains.size())), chains.emplace_back();
    for (const Site& site : chain.sites) chain_of[site.line] = unused.back();
    chains[unused.back()] = std::move(chain);
    unused.pop_back();
}

void Chains::reverse(Chain& chain) {
    for (Site& site : chain.sites) {
        Amplitudes entries = exchange_axes(site.entries, 2, site.right, 1);
        entries = exchange_axes(entries, site.left, site.right, 2);
        site.entries = exchange_axes(entries, site.left, 2, 1);
        std::swap(site.left, site.right);
    }
    std::ranges::reverse(chain.sites);
    chain.centre = chain.sites.size() - 1 - chain.centre;
}

void Chains::move_centre(Chain& chain, size_t to, Budget& budget) {
    for (; chain.centre < to; ++chain.centre) {
        Site &site = chain.sites[chain.centre], &next = chain.sites[chain.centre + 1];
        Factors factors = orthonormal_columns({2 * site.left, site.right, std::move(site.entries)}, budget);
        next.entries =
            product(factors.right, {next.left, 2 * next.right, std::move(next.entries)}, budget).entries;
        site.right = next.left = factors.left.columns, site.entries = std::move(factors.left.entries);
        lost += factors.lost;
    }
    for (; chain.centre > to; --chain.centre) {
        Site &site = chain.sites[chain.centre], &next = chain.sites[chain.centre - 1];
        Factors factors = orthonormal_rows({site.left, 2 * site.right, std::move(site.entries)}, budget);
        next.entries =
            product({2 * next.left, next.right, std::move(next.entries)}, factors.left, budget).entries;
        site.left = next.right = factors.right.rows, site.entries = std::move(factors.right.entries);
        lost += factors.lost;
    }
}

// Puts two lines in one chain: a lone qubit goes beside the other line, and chains meet at their nearer ends.
void Chains::join(int line, int other, Budget& budget) {
    if (chain_of[line] == chain_of[other]) return;
    if (chains[chain_of[line]].sites.size() == 1) std::swap(line, other);
    Chain &host = chains[chain_of[line]], &guest = chains[chain_of[other]];
    if (2 * position(line) + 1 < host.sites.size()) reverse(host);
    size_t place = host.sites.size();
    if (guest.sites.size() == 1) {
        place = position(line) + 1;
        Site& lone = guest.sites[0];
        const size_t bond = lone.left = lone.right = host.sites[place - 1].right;
        Amplitudes entries(2 * bond * bond);
        for (size_t i = 0; i < bond; ++i)
            for (size_t value : {0, 1}) entries[(2 * i + value) * bond + i] = lone.entries[value];
        lone.entries = std::move(entries);
        host.centre += host.centre >= place;
    } else {
        if (2 * position(other) + 1 > guest.sites.size()) reverse(guest);
        move_centre(guest, 0, budget);
    }
    unused.push_back(chain_of[other]);
    for (const Site& site : guest.sites) chain_of[site.line] = chain_of[line];
    host.sites.insert(host.sites.begin() + place, guest.sites.begin(), guest.sites.end());
    guest = {};
}

// Exchanges the sites at `first` and `first + 1`, leaving the centre on the one that is travelling.
void Chains::exchange(Chain& chain, size_t first, bool rightwards, Budget& budget) {
    move_centre(chain, std::clamp(chain.centre, first, first + 1), budget);
    Site &a = chain.sites[first], &b = chain.sites[first + 1];
    Table both = product({2 * a.left, a.right, a.entries}, {b.left, 2 * b.right, b.entries}, budget);
    both.entries = exchange_axes(both.entries, 2, 2, b.right);
    Factors factors = rightwards ? orthonormal_columns(both, budget) : orthonormal_rows(both, budget);
    widest = std::max(widest, a.right = b.left = factors.left.columns);
    a.entries = std::move(factors.left.entries), b.entries = std::move(factors.right.entries);
    std::swap(a.line, b.line);
    chain.centre = first + rightwards;
    lost += factors.lost;
}

void Chains::run(const Block& block, Budget& budget) {
    budget.spend(2000);
    const size_t count = block.wires.size();
    for (int line : block.wires) join(block.wires[0], line, budget);
    const int index = chain_of[block.wires[0]];
    Chain& chain = chains[index];

    // The lines gather round the one that is nearest to the last gate.
    std::vector<size_t> places;
    for (int line : block.wires) places.push_back(position(line));
    std::ranges::sort(places);
    auto distance = [&](size_t place) { return std::abs(long(place) - long(chain.centre)); };
    const size_t anchor = std::ranges::min_element(places, {}, distance) - places.begin();
    for (size_t j = anchor; j-- > 0;)
        for (; places[j] + 1 < places[j + 1]; ++places[j]) exchange(chain, places[j], true, budget);
    for (size_t j = anchor + 1; j < count; ++j)
        for (; places[j] > places[j - 1] + 1; --places[j]) exchange(chain, places[j] - 1, false, budget);
    const size_t first = places[0];
    move_centre(chain, std::clamp(chain.centre, first, places.back()), budget);

    size_t left = chain.sites[first].left;
    const size_t right = chain.sites[places.back()].right;
    Table all{2 * left, chain.sites[first].right, chain.sites[first].entries};
    Wires lines{chain.sites[first].line};
    for (size_t j = 1; j < count; ++j) {
        const Site& site = chain.sites[first + j];
        all = product(all, {site.left, 2 * site.right, site.entries}, budget);
        all.rows *= 2, all.columns /= 2;
        lines.push_back(site.line);
    }
    Amplitudes entries = exchange_axes(all.entries, size_t{1} << count, right, 1);
    Wires bits;
    for (int line : block.wires) bits.push_back(int(lines.end() - std::ranges::find(lines, line)) - 1);
    apply(entries, block.matrix, bits);
    entries = exchange_axes(entries, right, size_t{1} << count, 1);

    // Whichever line leaves the narrowest bond goes leftmost.
    for (size_t place = first; lines.size() > 1; ++place) {
        std::optional<Factors> best;
        size_t chosen = 0;
        for (size_t j = 0; j < lines.size(); ++j) {
            Amplitudes moved = exchange_axes(entries, size_t{1} << j, 2, right << (lines.size() - 1 - j));
            Factors factors = orthonormal_columns({2 * left, entries.size() / (2 * left), moved}, budget);
            if (!best || factors.left.columns < best->left.columns) best = std::move(factors), chosen = j;
        }
        chain.sites[place] = {lines[chosen], left, best->left.columns, best->left.entries};
        lines.erase(lines.begin() + chosen);
        widest = std::max(widest, left = best->left.columns);
        entries = std::move(best->right.entries);
        lost += best->lost;
    }
    chain.sites[chain.centre = places.back()] = {lines[0], left, right, std::move(entries)};
    split_at_product_bonds(index);
}

// Each piece is a unit vector whose centre is its end nearest to the old centre.
void Chains::split_at_product_bonds(int index) {
    for (size_t place = chains[index].sites.size() - 1; place > 0; --place) {
        Chain& chain = chains[index];
        if (chain.sites[place].left > 1) continue;
        Chain piece{{std::make_move_iterator(chain.sites.begin() + place),
                     std::make_move_iterator(chain.sites.end())},
                    std::max(chain.centre, place) - place};
        chain.sites.resize(place, Site{0});
        chain.centre = std::min(chain.centre, place - 1);
        adopt(std::move(piece));
    }
}

double Chains::chance(const Wires& wires, const std::vector<int>& values, Budget& budget) const {
    std::vector<int> value_of(chain_of.size(), -1);
    for (size_t i = 0; i < wires.size(); ++i) value_of[line_at_end[wires[i]]] = values[i];
    double total = 1;
    for (const Chain& chain : chains) {
        Table mixture;  // Each row is one term of the state on the bond so far.
        for (const Site& site : chain.sites) {
            if (const int value = value_of[site.line]; value >= 0) {
                mixture = product(mixture, slice(site.entries, site.left, site.right, value), budget);
                const double weight = norm(mixture.entries);
                if ((total *= weight) == 0) return 0;
                for (Complex& z : mixture.entries) z = z * (1 / std::sqrt(weight));
                continue;
            }
            mixture = product(mixture, {site.left, 2 * site.right, site.entries}, budget);
            mixture.rows *= 2, mixture.columns /= 2;
            if (mixture.rows > mixture.columns) mixture = orthonormal_columns(mixture, budget).right;
        }
    }
    return total;
}

double Chains::phase_of_zero(Budget& budget) const {
    Table amplitude;
    for (const Chain& chain : chains)
        for (const Site& site : chain.sites)
            amplitude = product(amplitude, slice(site.entries, site.left, site.right, 0), budget);
    return std::atan2(amplitude.entries[0].im, amplitude.entries[0].re);
}

std::vector<int> Chains::sample(const Wires& wires, uint64_t seed, Budget& budget) const {
    std::mt19937_64 random(seed);
    std::vector<int> value_of(chain_of.size()), values;
    for (const Chain& chain : chains) {
        Table state;
        for (const Site& site : chain.sites) {
            Table zero = product(state, slice(site.entries, site.left, site.right, 0), budget);
            Table one = product(state, slice(site.entries, site.left, site.right, 1), budget);
            const double draw = std::ldexp(double(random() >> 11), -53);
            value_of[site.line] = draw * (norm(zero.entries) + norm(one.entries)) < norm(one.entries);
            state = std::move(value_of[site.line] ? one : zero);
            const double scale = 1 / std::sqrt(norm(state.entries));
            for (Complex& z : state.entries) z = z * scale;
        }
    }
    for (int wire : wires) values.push_back(value_of[line_at_end[wire]]);
    return values;
}

std::vector<double> Chains::chances_of_one(const Wires& wires) const {
    std::vector<double> result;
    for (int wire : wires) result.push_back(chance_of_one[line_at_end[wire]]);
    return result;
}
