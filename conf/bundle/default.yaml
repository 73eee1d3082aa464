cases:
  revision: ${revision}
  max_two_qubit: ${cases.max_two_qubit}
  both_states: ${cases.both_states}
  leave_out: ${cases.leave_out}
  time_penalty: 0.015 # Score that labels and ranks give up for each doubling of a recipe's time.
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
  candidates: 50
  circuits: null # The labelled circuits that the ranker trains on; null takes all.
  scored: ${.candidates} # For each of those.
  normalised: true
  cap_s: ${cap_s}
ranking:
  temperature: 0.03
  time_penalty: ${..cases.time_penalty}
