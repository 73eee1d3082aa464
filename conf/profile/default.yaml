# @package _global_
# Runs every stage offline in minutes. Its bundles are too small to be worth using.
corpus:
  generated: 9
  max_qubits: 5
cases:
  max_two_qubit: 40
effort: {random_starts: 3, max_steps: 5, patience: 5}
cap_s: 1
workers:
  local: 1 # A second would spend longer starting than working.
bundles: # TKET takes several times as long.
  pytket-gates-default: &slow
    profiling: {circuits: {generated: 5}}
    labelling: {circuits: {generated: 5}}
  pytket-gates-paper: *slow
  pytket-fidelity-default: *slow
training:
  validation_share: 0.2
  max_nodes: 64
  pruning: {max_epochs: 10}
  ranker: {max_epochs: 10}
