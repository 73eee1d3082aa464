# @package _global_
# Runs every stage offline in minutes. Its bundles are too small to be worth using.
corpus:
  generated: 22
  max_qubits: 5
cases:
  max_two_qubit: 40
profiled: {generated: 9}
labelled: {generated: 9}
effort: {random_starts: 3, max_steps: 5, patience: 5}
cap_s: 1
workers:
  local: 1 # A second would spend longer starting than working.
bundles:
  pytket-gates-default: &slow # TKET takes several times as long.
    profiling: {circuits: {generated: 5}}
    labelling: {circuits: {generated: 5}}
  pytket-fidelity-default: *slow
  # The paper preset starts from its model's choice alone, so a roll-out would refuse a smaller one.
  qiskit-gates-paper: &paper
    cases: {both_states: true}
    profiling: {circuits: {generated: 22}}
    labelling: {circuits: {generated: 22}, effort: {max_steps: 15, patience: 15}}
  pytket-gates-paper:
    <<: *paper
    cases: {both_states: false}
training:
  validation_share: 0.2
  max_nodes: 64
  pruning: {max_epochs: 10}
  ranker: {max_epochs: 10}
