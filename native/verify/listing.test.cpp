#include "verify/listing.hpp"

#include <limits>

#include "testing/test.hpp"

namespace {

struct Arrays {
    std::vector<uint8_t> codes{uint8_t(Kind::LOCAL), uint8_t(Kind::ZZ), uint8_t(Kind::MEASURE)};
    std::vector<int> wires{0, 0, 0, 0, 1, 0, 1, 0, 0}, references{-1, 0, -1};
    std::vector<double> values{0, 1, 0, 0, 0.5, 0, 0, 0, 0, 0, 0, 0}, symbols{3};

    Listing read() const {
        Listing listing(2, 1, {0, 1}, {1, 0});
        listing.add_snapshot({codes, wires, references, values, symbols}, [](int) {});
        return listing;
    }
};

template <class Action>
bool is_refused(Action action) {
    try {
        action();
    } catch (const std::invalid_argument&) {
        return true;
    }
    return false;
}

bool refuses(void (*spoil)(Arrays&)) {
    Arrays arrays;
    spoil(arrays);
    return is_refused([&] { arrays.read(); });
}

}  // namespace

TEST(a_snapshot_is_read_with_its_symbols) {
    const Listing listing = Arrays{}.read();
    EXPECT(listing.operations.size() == 3 && listing.operations[1].values[0] == 1.5);
    EXPECT(distance(listing.operations[0].spin(), Spin::flip()) == 0);
    EXPECT(listing.fence_of(listing.operations[2]).wires == Wires{1});
}

TEST(a_malformed_snapshot_is_refused) {
    EXPECT(refuses([](Arrays& a) { a.codes.push_back(0); }));
    EXPECT(refuses([](Arrays& a) { a.values.pop_back(); }));
    EXPECT(refuses([](Arrays& a) { a.references.clear(); }));
    EXPECT(refuses([](Arrays& a) { a.codes[0] = uint8_t(Kind::EULER); }));
    EXPECT(refuses([](Arrays& a) { a.wires[0] = -1; }));
    EXPECT(refuses([](Arrays& a) { a.wires[4] = 2; }));
    EXPECT(refuses([](Arrays& a) { a.wires[4] = 0; }));
    EXPECT(refuses([](Arrays& a) { a.wires[7] = 1; }));
    EXPECT(refuses([](Arrays& a) { a.references[1] = 1; }));
    EXPECT(refuses([](Arrays& a) { a.references[1] = -2; }));
    EXPECT(refuses([](Arrays& a) { a.values[1] = 0.9; }));
    EXPECT(refuses([](Arrays& a) { a.values[1] = std::numeric_limits<double>::quiet_NaN(); }));
    EXPECT(refuses([](Arrays& a) { a.symbols[0] = std::numeric_limits<double>::infinity(); }));
}

TEST(a_malformed_layout_is_refused) {
    EXPECT(is_refused([] { Listing(2, 0, {0, 0}, {0, 1}); }));
    EXPECT(is_refused([] { Listing(2, 0, {0, 1}, {0, 2}); }));
    EXPECT(is_refused([] { Listing(2, 0, {0, 1}, {0}); }));
    EXPECT(is_refused([] { Listing(-1, 0, {}, {}); }));
    EXPECT(is_refused([] { Listing(1 << 30, 0, {}, {}); }));
}

TEST(euler_angles_keep_the_sign) {
    for (double tilt : {0.0, 1e-9, 0.7, HALF_TURN, 5.0, 2 * HALF_TURN})
        for (double first : {0.0, -2.0, 7.0}) {
            const Spin spin = Euler(first, tilt, 0.4).spin();
            EXPECT(distance(Euler(spin).spin(), spin) < 1e-13);
        }
}
