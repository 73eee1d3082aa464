"""The stages of `dvc.yaml`, which make bundles from circuits, and the parts that they share."""
