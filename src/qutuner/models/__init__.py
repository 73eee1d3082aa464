"""The pruning model, the index and the ranker. Tensors in, tensors out: no quantum library is imported."""
