# @package _global_
# Makes the shipped bundles. Raising a count or a cap here reuses the shards in labels/.
labels: ../../labels
promote: true

corpus:
  generated: 220
  qcircuitbench: 340
  max_kilobytes: 20
  barred: ${labels}/evaluation.jsonl.gz

effort: {random_starts: 8, max_steps: 40, patience: 40, search_s: 20}
cap_s: 3

bundles:
  qiskit-gates-default:
    cases: {max_two_qubit: 150}
    profiling: {circuits: {generated: 44, qcircuitbench: 200}, cap_s: 1}
    labelling: {circuits: {generated: 44, qcircuitbench: 200}}
    retrieval: {scored: 10}
  qiskit-fidelity-default:
    cases: {max_two_qubit: 150}
    profiling: {circuits: {generated: 44, qcircuitbench: 12}, cap_s: 1}
    labelling: {circuits: {generated: 10, qcircuitbench: 0}}
    retrieval: {scored: 8}
  qiskit-gates-paper:
    cases: {max_two_qubit: 40}
    profiling: {circuits: {generated: 10, qcircuitbench: 30}}
    labelling: {circuits: {generated: 10, qcircuitbench: 14}}
  pytket-gates-default: &pytket
    cases: {max_two_qubit: 30}
    profiling: {circuits: {generated: 14, qcircuitbench: 2}}
    labelling: {circuits: {generated: 12, qcircuitbench: 0}}
    retrieval: {scored: 8}
  pytket-fidelity-default: *pytket
  pytket-gates-paper: *pytket

# The paper's batches and 5% for validation suit thousands of circuits.
training:
  validation_share: 0.15
  max_nodes: 64
  pruning: {batch_size: 16, max_epochs: 40, patience: 10}
  ranker: {batch_size: 16, max_epochs: 30, patience: 6}
