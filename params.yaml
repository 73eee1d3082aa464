# Composed from conf/. Edit that, not this.
bundles:
  qiskit-gates-paper:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: true
      leave_out: []
    profiling:
      circuits:
        own: null
        generated: null
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: null
        qcircuitbench: null
      effort:
        random_starts: 3
        max_steps: 15
        patience: 15
        least_evaluations: 0
        search_s: 1800
        cap_s: 1
    retrieval:
      candidates: 10
      circuits: null
      scored: 10
      normalised: false
      cap_s: 1
    ranking:
      temperature: 0.005
  pytket-gates-paper:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: false
      leave_out: []
    profiling:
      circuits:
        own: null
        generated: null
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: null
        qcircuitbench: null
      effort:
        random_starts: 3
        max_steps: 15
        patience: 15
        least_evaluations: 0
        search_s: 1800
        cap_s: 1
    retrieval:
      candidates: 10
      circuits: null
      scored: 10
      normalised: false
      cap_s: 1
    ranking:
      temperature: 0.005
seed: 42
device: fake_washington
labels: null
promote: false
workers:
  local: 1
  dask: null
corpus:
  seed: 42
  generated: 22
  qcircuitbench: 0
  qcircuitbench_url: https://github.com/EstelYang/QCircuitBench/archive/690290b46dbf8c1543c1abb05c1555fe2923271e.tar.gz
  max_qubits: 5
  max_kilobytes: 2000
  barred: null
  digests:
    own: null
    qcircuitbench: null
    evaluation: null
default_bundles:
- qiskit-gates-default
- qiskit-fidelity-default
- qiskit-depth-default
- pytket-gates-default
- pytket-fidelity-default
- pytket-depth-default
samples:
  generated: 8
  max_qubits: 8
  leave_out: []
  cap_s: 4
  revision: 1
learning:
  seed: 42
  from_shipped: true
  held_out: 0.25
  schedule:
    learning_rate: 0.0005
    weight_decay: 0.0
    batch_size: 16
    max_epochs: 5
    patience: 40
    decays: true
approaches: 14
cases:
  max_two_qubit: 40
  both_states: false
  leave_out: []
profiled:
  own: null
  generated: null
  qcircuitbench: null
labelled:
  own: null
  generated: null
  qcircuitbench: null
effort:
  random_starts: 3
  max_steps: 15
  patience: 15
  least_evaluations: 0
  search_s: 1800
cap_s: 1
revision: 1
training:
  seed: 42
  validation_share: 0.2
  max_nodes: 64
  pruning:
    learning_rate: 0.002
    weight_decay: 0.01
    batch_size: 128
    max_epochs: 10
    patience: 20
  ranker:
    learning_rate: 0.0001
    weight_decay: 0.001
    batch_size: 128
    max_epochs: 10
    patience: 20
