"""Written by protos/generate.py. The inference and management stubs describe TorchServe (Apache-2.0)."""
