defaults:
  - default
  - _self_

cases:
  time_penalty: 0.0
retrieval:
  candidates: 10
  normalised: false
ranking:
  temperature: 0.005
