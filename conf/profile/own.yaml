# @package _global_
# For a folder of some tens or hundreds of your own circuits.
corpus: {max_qubits: 150}
samples: {cap_s: 10}
effort: {max_steps: 60, patience: 25}
cap_s: 10
training:
  validation_share: 0.15
  max_nodes: 128
  pruning: {batch_size: 16, max_epochs: 60, patience: 12}
  ranker: {batch_size: 16, max_epochs: 40, patience: 8}
