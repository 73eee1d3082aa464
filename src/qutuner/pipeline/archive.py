"""The `archive` stage: a bundle as a model archive, ready for `qutuner models rollout`."""

from typing import Any

from qutuner.pipeline import layout
from qutuner.service.archive import archive_bundle


def run(params: dict[str, Any], bundle: str) -> None:
    archive_bundle(layout.bundle_folder(bundle), layout.MODEL_STORE)
