// Adds two 4-bit numbers with a ripple-carry adder, with every bit of both in superposition.
// Each shot gives a random `first` and its `total` with a random second number.
OPENQASM 2.0;
include "qelib1.inc";

// Leaves the carry out of this column in `top`.
gate carry_up below, middle, top {
  cx top, middle;
  cx top, below;
  ccx below, middle, top;
}

// Restores `top` and `below`, and leaves this column's sum in `middle`.
gate sum_down below, middle, top {
  ccx below, middle, top;
  cx top, below;
  cx below, middle;
}

qreg a[4];
qreg b[4];
qreg spare[1];
qreg overflow[1];
creg first[4];
creg total[5];

h a;
h b;

carry_up spare[0], b[0], a[0];
carry_up a[0], b[1], a[1];
carry_up a[1], b[2], a[2];
carry_up a[2], b[3], a[3];
cx a[3], overflow[0];
sum_down a[2], b[3], a[3];
sum_down a[1], b[2], a[2];
sum_down a[0], b[1], a[1];
sum_down spare[0], b[0], a[0];

measure a -> first;
measure b[0] -> total[0];
measure b[1] -> total[1];
measure b[2] -> total[2];
measure b[3] -> total[3];
measure overflow[0] -> total[4];
