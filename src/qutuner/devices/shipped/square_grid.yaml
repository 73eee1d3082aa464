# A superconducting square lattice. The error rates are illustrative.
version: 1
qubits: 36
gates: [cz, rz, sx, x, reset, delay, if_else]
coupling: {grid: [6, 6]}
errors: {cz: 0.004, sx: 0.0003, x: 0.0003, measure: 0.01}
