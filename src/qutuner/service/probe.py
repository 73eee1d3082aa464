"""A container's health check: `python -m qutuner.service.probe HOST:PORT` exits with 0 if it is serving."""

import sys

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from qutuner.service.client import open_channel, tls_ca_file


def is_serving(address: str) -> bool:
    """Health checks need no token, so none is sent."""
    with open_channel(address, tls_ca_file()) as channel:
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
        except grpc.RpcError:
            return False
    return reply.status == reply.SERVING


if __name__ == "__main__":
    sys.exit(0 if is_serving(sys.argv[1]) else 1)
