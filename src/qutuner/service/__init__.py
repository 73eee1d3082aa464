"""The gRPC gateway in front of TorchServe, its client, and model roll-outs."""
