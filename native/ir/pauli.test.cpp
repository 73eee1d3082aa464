#include "ir/pauli.hpp"

#include "testing/test.hpp"

namespace qutuner {

TEST(strings_of_different_lengths_multiply_with_their_signs) {
    const Pauli xx = Pauli::on(3, 1).times(Pauli::on(1000, 1)),
                zz = Pauli::on(3, 2).times(Pauli::on(1000, 2));
    EXPECT(!xx.anticommutes(zz) && xx.anticommutes(Pauli::on(3, 2)) && Pauli::on(1000, 3).anticommutes(zz));
    const Pauli product = xx.times(zz);
    EXPECT(product.negative && product.letter(3) == 3 && product.letter(1000) == 3 && product.weight() == 2);
    EXPECT(product.times(product).has_letters_of({}) && !product.times(product).negative);
}

TEST(a_right_angle_about_z_takes_x_to_y) {
    Pauli pauli = Pauli::on(70, 1);
    pauli.turn(Pauli::on(70, 2), 1);
    EXPECT(pauli.letter(70) == 3 && !pauli.negative && pauli.first_qubit() == 70);
}

}  // namespace qutuner
