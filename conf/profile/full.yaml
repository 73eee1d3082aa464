# @package _global_
# Makes the shipped bundles. Raising a count or a cap here reuses the shards in labels/.
labels: ../../labels
promote: true

corpus:
  generated: 2200
  qcircuitbench: null
  max_kilobytes: 200
  barred: ${labels}/evaluation.jsonl.gz

effort: {random_starts: 8, max_steps: 40, patience: 40, least_evaluations: 60, search_s: 120}
cap_s: 3

bundles:
  qiskit-gates-default:
    cases: {max_two_qubit: 200}
    profiling: {circuits: {generated: 1000, qcircuitbench: 520}, cap_s: 1}
    labelling: {circuits: {generated: 1000, qcircuitbench: 520}}
    retrieval: {scored: 16}
  qiskit-gates-paper:
    profiling: {cap_s: 1}
    labelling: {effort: {random_starts: 19, max_steps: 50, patience: 50, least_evaluations: 70, search_s: 20}}
  pytket-gates-default: &pytket
    cases: {max_two_qubit: 60}
  pytket-fidelity-default: *pytket
  pytket-gates-paper: *pytket
