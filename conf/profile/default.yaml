# @package _global_
# Runs every stage offline in minutes. Its default bundles are the shipped ones after a few more samples.
# Its paper bundles are too small to be worth using.
samples: {generated: 8, max_qubits: 8}
learning: {schedule: {max_epochs: 5}}
corpus:
  generated: 22
  max_qubits: 5
cases:
  max_two_qubit: 40
effort: {random_starts: 3, max_steps: 15, patience: 15}
cap_s: 1
workers:
  local: 1 # A second would spend longer starting than working.
bundles:
  # The paper preset starts from its model's choice alone, so a roll-out would refuse a smaller one.
  qiskit-gates-paper:
    cases: {both_states: true}
training:
  validation_share: 0.2
  max_nodes: 64
  pruning: {max_epochs: 10}
  ranker: {max_epochs: 10}
