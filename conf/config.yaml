# The source of params.yaml. After an edit, run: python -m qutuner.pipeline compose
# A profile chooses the circuits and may lower the effort.
defaults:
  - bundle@bundles.qiskit-gates-paper: paper
  - bundle@bundles.pytket-gates-paper: paper
  - _self_
  - profile: default

seed: 42
device: fake_washington # For your own circuits, and for the paper preset.
labels: null # A folder of finished shards to reuse and to add to, relative to the run's folder.
promote: false

# How the work is run. Changing it reruns nothing.
workers:
  local: null # One for each core.
  dask: null # A scheduler's address.

corpus:
  seed: ${seed}
  generated: 0
  qcircuitbench: 0 # Files to read; null reads them all.
  qcircuitbench_url: https://github.com/EstelYang/QCircuitBench/archive/690290b46dbf8c1543c1abb05c1555fe2923271e.tar.gz
  max_qubits: 127
  max_kilobytes: 2000 # Of a QCircuitBench file with its oracle.
  barred: null # Saved fingerprints of evaluation circuits.
  digests: # Of the folders named on the command line, which fills these in.
    own: null
    qcircuitbench: null
    evaluation: null

# The default preset's bundles share their samples and their weights.
default_bundles:
  - qiskit-gates-default
  - qiskit-fidelity-default
  - qiskit-depth-default
  - pytket-gates-default
  - pytket-fidelity-default
  - pytket-depth-default
samples:
  generated: 0 # Beside your own circuits.
  max_qubits: 150
  leave_out: [] # Families, by any part of their names.
  cap_s: 4 # For one step, beyond its effort.
  revision: 1 # Raise it to measure afresh, as after a change to the passes.
learning:
  seed: ${seed}
  from_shipped: true # false starts from random weights and an empty index.
  held_out: 0.25 # Of the circuits, on which the new models are compared with the shipped ones.
  schedule: {learning_rate: 0.0005, weight_decay: 0.0, batch_size: 16, max_epochs: 40, patience: 40, decays: true}
approaches: 14 # Retrieved for a call.

# The rest is for the paper preset, with the paper's values where it gives one.
# Each of its bundles starts from these. Override one bundle's as bundles.NAME.labelling.effort.max_steps.
cases:
  max_two_qubit: 5000
  both_states: false # false gives each circuit one input state, which buys twice the circuits.
  leave_out: [] # Families, by any part of their names.
profiled: {own: null, generated: null, qcircuitbench: null} # null takes all.
labelled: {own: null, generated: null, qcircuitbench: null}
effort:
  random_starts: 19
  max_steps: 500
  patience: 50
  least_evaluations: 0 # Before which neither of those ends a search.
  search_s: 1800 # No evaluation of a circuit starts later than this.
cap_s: 30 # For one evaluation.
revision: 1 # Raise it to discard saved shards, as after a change to the passes.

training:
  seed: ${seed}
  validation_share: 0.05
  max_nodes: 2048
  pruning: {learning_rate: 0.002, weight_decay: 0.01, batch_size: 128, max_epochs: 200, patience: 20}
  ranker: {learning_rate: 0.0001, weight_decay: 0.001, batch_size: 128, max_epochs: 200, patience: 20}
