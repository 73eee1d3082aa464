# The source of params.yaml. After an edit, run: python -m qutuner.pipeline compose
# The values here are the paper's, where it gives one. A profile chooses the circuits and may lower the effort.
defaults:
  - bundle@bundles.qiskit-gates-default: default
  - bundle@bundles.qiskit-gates-paper: paper
  - bundle@bundles.qiskit-fidelity-default: default
  - bundle@bundles.pytket-gates-default: default
  - bundle@bundles.pytket-gates-paper: paper
  - bundle@bundles.pytket-fidelity-default: default
  - _self_
  - profile: default

seed: 42
device: fake_washington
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

# Each bundle starts from these. Override one bundle's as bundles.NAME.labelling.effort.max_steps.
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
