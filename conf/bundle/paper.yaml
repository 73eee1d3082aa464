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
    least_evaluations: ${effort.least_evaluations}
    search_s: ${effort.search_s}
    cap_s: ${cap_s}
retrieval:
  candidates: 10
  circuits: null # The labelled circuits that the ranker trains on; null takes all.
  scored: ${.candidates} # For each of those.
  normalised: false
  cap_s: ${cap_s}
ranking:
  temperature: 0.005
