# A square lattice with fractional gates. The error rates are illustrative.
version: 1
qubits: 25
gates: [cz, rzz, rx, rz, sx, x, reset, delay]
coupling: {grid: [5, 5]}
angle_bounds: {rzz: [0, 1.5707963267948966]}
errors: {cz: 0.003, rzz: 0.003, rx: 0.0003, sx: 0.0003, x: 0.0003, measure: 0.01}
