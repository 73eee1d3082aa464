vars:
  # The project's own environment comes first, so that `.venv/bin/dvc repro` works without activating it.
  - stage: env PATH="$PWD/.venv/bin:$PATH" python -m qutuner.pipeline stage
  - code: src/qutuner/pipeline

# A stage depends on its own code only. After a change to the passes or the search, raise `revision`.
stages:
  convert:
    cmd: ${stage} convert
    deps:
      - ${code}/convert.py
      - ${code}/families/__init__.py
      - ${code}/families/algorithms.py
      - ${code}/families/reversible.py
      - ${code}/families/variational.py
      - ${code}/fingerprints.py
      - ${code}/qcircuitbench.py
    params:
      - corpus
      - device
    outs:
      - data/corpus.jsonl.gz
      - data/evaluation.jsonl.gz
      - data/dropped.json
    metrics:
      - data/metrics/corpus.json

  # The default preset.
  measure:
    cmd: ${stage} measure
    deps:
      - ${code}/default/machines.py
      - ${code}/default/measure.py
      - ${code}/default/menu.py
      - ${code}/default/samples.py
      - ${code}/default/subjects.py
      - data/corpus.jsonl.gz
    params:
      - seed
      - device
      - samples
      - default_bundles
    outs:
      - data/measured.jsonl.gz

  describe:
    cmd: ${stage} describe
    deps:
      - ${code}/default/describe.py
      - src/qutuner/ir/frames.py
      - src/qutuner/ir/outline.py
      - src/qutuner/models/default/dataset.py
      - src/qutuner/models/default/describing.py
      - src/qutuner/models/default/graphs.py
      - src/qutuner/models/default/rotations.py
      - data/evaluation.jsonl.gz
      - data/measured.jsonl.gz
    outs:
      - data/datasets/default.safetensors

  learn:
    cmd: ${stage} learn
    deps:
      - ${code}/default/learn.py
      - src/qutuner/models/default/encoding.py
      - src/qutuner/models/default/losses.py
      - src/qutuner/models/default/networks.py
      - src/qutuner/models/default/training.py
      - src/qutuner/models/fitting.py
      - data/datasets/default.safetensors
    params:
      - learning
      - samples.leave_out
    outs:
      - data/learnt
    plots:
      - data/plots/default:
          x: epoch
          y: validation

  pack:
    foreach: ${default_bundles}
    do:
      cmd: ${stage} pack ${item}
      deps:
        - ${code}/default/pack.py
        - src/qutuner/models/default/retrieval.py
        - data/datasets/default.safetensors
        - data/learnt
      params:
        - approaches
      outs:
        - data/bundles/${item}
      metrics:
        - data/metrics/${item}.json

  archive_default:
    foreach: ${default_bundles}
    do:
      cmd: ${stage} archive ${item}
      deps:
        - src/qutuner/service/archive.py
        - src/qutuner/service/handler.py
        - data/bundles/${item}
      outs:
        - model_store/${item}.mar

  # The paper preset.
  profile:
    foreach: ${bundles}
    do:
      cmd: ${stage} profile ${key}
      deps:
        - ${code}/cases.py
        - ${code}/profile.py
        - data/corpus.jsonl.gz
      params:
        - seed
        - device
        - bundles.${key}.cases
        - bundles.${key}.profiling
      outs:
        - data/profile/${key}.jsonl.gz

  label:
    foreach: ${bundles}
    do:
      cmd: ${stage} label ${key}
      deps:
        - ${code}/cases.py
        - ${code}/label.py
        - data/corpus.jsonl.gz
      params:
        - seed
        - device
        - bundles.${key}.cases
        - bundles.${key}.labelling
      outs:
        - data/label/${key}.jsonl.gz

  candidates:
    foreach: ${bundles}
    do:
      cmd: ${stage} candidates ${key}
      deps:
        - ${code}/candidates.py
        - src/qutuner/circuits/features.py
        - src/qutuner/models/dataset.py
        - src/qutuner/models/index.py
        - data/corpus.jsonl.gz
        - data/evaluation.jsonl.gz
        - data/profile/${key}.jsonl.gz
        - data/label/${key}.jsonl.gz
      params:
        - bundles.${key}.retrieval
      outs:
        - data/datasets/${key}.safetensors

  train:
    foreach: ${bundles}
    do:
      cmd: ${stage} train ${key}
      deps:
        - ${code}/train.py
        - src/qutuner/models/fitting.py
        - src/qutuner/models/pruning.py
        - src/qutuner/models/ranker.py
        - src/qutuner/models/selector.py
        - src/qutuner/models/training.py
        - data/datasets/${key}.safetensors
      params:
        - training
        - bundles.${key}.ranking
      outs:
        - data/bundles/${key}
      metrics:
        - data/metrics/${key}.json
      plots:
        - data/plots/${key}:
            x: epoch
            y: validation

  archive:
    foreach: ${bundles}
    do:
      cmd: ${stage} archive ${key}
      deps:
        - src/qutuner/service/archive.py
        - src/qutuner/service/handler.py
        - data/bundles/${key}
      outs:
        - model_store/${key}.mar
