defaults:
  - default
  - _self_

retrieval:
  candidates: 10
  normalised: false
ranking:
  temperature: 0.005
  time_penalty: 0.0
