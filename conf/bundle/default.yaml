cases:
  revision: ${revision}
  max_two_qubit: ${cases.max_two_qubit}
  both_states: ${cases.both_states}
  leave_out: ${cases.leave_out}
profiling:
  circuits:
    own: ${profiled.own}
    generated: ${profiled.generated}
    qcircuitbench: ${profiled.qcircuitbench}
  cap_s: ${cap_s}
labelling:
  circuits:
    own: ${labelled.own}
    generated: ${labelled.generated}
    qcircuitbench: ${labelled.qcircuitbench}
  effort:
    random_starts: ${effort.random_starts}
    max_steps: ${effort.max_steps}
    patience: ${effort.patience}
    search_s: ${effort.search_s}
    cap_s: ${cap_s}
retrieval:
  candidates: 50
  normalised: true
  cap_s: ${cap_s}
ranking:
  temperature: 0.03
  time_penalty: 0.005
