"""QuTuner against the paper's baselines and today's compilers."""
