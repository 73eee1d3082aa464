"""Where the stages read and write, relative to the folder of `dvc.yaml`."""

from pathlib import Path

CORPUS = Path("data/corpus.jsonl.gz")
EVALUATION = Path("data/evaluation.jsonl.gz")
DROPPED = Path("data/dropped.json")
CORPUS_METRICS = Path("data/metrics/corpus.json")
MEASURED = Path("data/measured.jsonl.gz")
MEASURED_SHARDS = "measured"
DEFAULT = "default"  # In place of a bundle's name, for what all the default bundles share.
EXAMPLES = Path("data/datasets/default.safetensors")
LEARNT, ABOUT = Path("data/learnt"), "about.json"
MODEL_STORE = Path("model_store")

# Work in progress. DVC does not track it, so it survives a stage that is killed or run again.
SHARDS = Path("data/scratch/shards")
CHECKPOINTS = Path("data/scratch/checkpoints")
DOWNLOADS = Path("data/scratch/downloads")


def table(stage: str, bundle: str) -> Path:
    return Path("data", stage, f"{bundle}.jsonl.gz")


def dataset(bundle: str) -> Path:
    return Path("data/datasets", f"{bundle}.safetensors")


def bundle_folder(bundle: str) -> Path:
    return Path("data/bundles", bundle)


def metrics(bundle: str) -> Path:
    return Path("data/metrics", f"{bundle}.json")


def losses(bundle: str) -> Path:
    return Path("data/plots", bundle)
