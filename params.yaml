# Composed from conf/. Edit that, not this.
bundles:
  qiskit-gates-default:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: false
      leave_out: []
      time_penalty: 0.015
    profiling:
      circuits:
        own: null
        generated: 9
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: 9
        qcircuitbench: null
      effort:
        random_starts: 3
        max_steps: 5
        patience: 5
        least_evaluations: 0
        search_s: 1800
        cap_s: 1
    retrieval:
      candidates: 50
      circuits: null
      scored: 50
      normalised: true
      cap_s: 1
    ranking:
      temperature: 0.03
      time_penalty: 0.015
  qiskit-gates-paper:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: true
      leave_out: []
      time_penalty: 0.0
    profiling:
      circuits:
        own: null
        generated: 22
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: 22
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
      time_penalty: 0.0
  qiskit-fidelity-default:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: false
      leave_out: []
      time_penalty: 0.015
    profiling:
      circuits:
        own: null
        generated: 9
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: 9
        qcircuitbench: null
      effort:
        random_starts: 3
        max_steps: 5
        patience: 5
        least_evaluations: 0
        search_s: 1800
        cap_s: 1
    retrieval:
      candidates: 50
      circuits: null
      scored: 50
      normalised: true
      cap_s: 1
    ranking:
      temperature: 0.03
      time_penalty: 0.015
  pytket-gates-default:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: false
      leave_out: []
      time_penalty: 0.015
    profiling:
      circuits:
        own: null
        generated: 5
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: 5
        qcircuitbench: null
      effort:
        random_starts: 3
        max_steps: 5
        patience: 5
        least_evaluations: 0
        search_s: 1800
        cap_s: 1
    retrieval:
      candidates: 50
      circuits: null
      scored: 50
      normalised: true
      cap_s: 1
    ranking:
      temperature: 0.03
      time_penalty: 0.015
  pytket-gates-paper:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: false
      leave_out: []
      time_penalty: 0.0
    profiling:
      circuits:
        own: null
        generated: 22
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: 22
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
      time_penalty: 0.0
  pytket-fidelity-default:
    cases:
      revision: 1
      max_two_qubit: 40
      both_states: false
      leave_out: []
      time_penalty: 0.015
    profiling:
      circuits:
        own: null
        generated: 5
        qcircuitbench: null
      cap_s: 1
    labelling:
      circuits:
        own: null
        generated: 5
        qcircuitbench: null
      effort:
        random_starts: 3
        max_steps: 5
        patience: 5
        least_evaluations: 0
        search_s: 1800
        cap_s: 1
    retrieval:
      candidates: 50
      circuits: null
      scored: 50
      normalised: true
      cap_s: 1
    ranking:
      temperature: 0.03
      time_penalty: 0.015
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
cases:
  max_two_qubit: 40
  both_states: false
  leave_out: []
profiled:
  own: null
  generated: 9
  qcircuitbench: null
labelled:
  own: null
  generated: 9
  qcircuitbench: null
effort:
  random_starts: 3
  max_steps: 5
  patience: 5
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
