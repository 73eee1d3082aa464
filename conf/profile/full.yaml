# @package _global_
# Makes the shipped bundles. Raising a count or a cap here reuses the shards in labels/.
labels: ../../labels
promote: true

samples: {generated: 2000}
learning:
  from_shipped: false
  schedule: {learning_rate: 0.004, weight_decay: 0.2, batch_size: 32, max_epochs: 35, patience: 35}

corpus:
  generated: 2200
  qcircuitbench: null
  max_kilobytes: 200
  barred: ${labels}/evaluation.jsonl.gz

effort: {random_starts: 4, max_steps: 40, patience: 40, least_evaluations: 60, search_s: 120}
cap_s: 3

bundles:
  qiskit-gates-paper:
    cases: {max_two_qubit: 1000000}
    profiling: {circuits: {generated: 150}, cap_s: 0.5}
    labelling:
      circuits: {generated: 150}
      effort: {random_starts: 10, max_steps: 60, patience: 60, least_evaluations: 70, search_s: 20}
    retrieval: {circuits: 1000}
  pytket-gates-paper:
    cases: {max_two_qubit: 60}
    profiling: {circuits: {generated: 250, qcircuitbench: 400}, cap_s: 1}
    labelling: {circuits: {generated: 200, qcircuitbench: 115}}
    retrieval: {scored: 10}

# Fewer nodes and epochs than the paper's, so that training takes minutes without a GPU.
training:
  validation_share: 0.1
  max_nodes: 64
  pruning: {batch_size: 32, max_epochs: 40, patience: 8}
  ranker: {batch_size: 32, max_epochs: 30, patience: 6}
