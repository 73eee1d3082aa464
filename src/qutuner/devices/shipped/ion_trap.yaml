# Trapped ions: every pair is coupled. The error rates are illustrative.
version: 1
qubits: 32
gates: [rxx, rx, ry, rz, reset, if_else]
coupling: all
errors: {rxx: 0.003, rx: 0.0001, ry: 0.0001, measure: 0.003}
