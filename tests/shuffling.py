import shutil

import numpy as np
import safetensors.numpy


def shuffled(bundle, folder, seed):
    """A copy with the values of each weight matrix in a random order. Biases, scales and the index stay."""
    shutil.copytree(bundle, folder)
    random = np.random.default_rng(seed)
    for path in (folder / "pruning.safetensors", folder / "ranker.safetensors"):
        weights = safetensors.numpy.load(path.read_bytes())
        for name, values in weights.items():
            if values.ndim > 1 and not name.endswith("bias"):
                weights[name] = random.permutation(values.ravel()).reshape(values.shape)
        path.write_bytes(safetensors.numpy.save(weights))
    return folder
