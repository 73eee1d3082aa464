"""Which addresses stay on this machine. Text alone decides, so no name is looked up; in doubt, none does."""

from __future__ import annotations

import ipaddress
import re

# gRPC would otherwise obey $https_proxy and $GRPC_ADDRESS_HTTP_PROXY, each with a switch of its own.
NO_PROXY = (("grpc.enable_http_proxy", 0), ("grpc.address_http_proxy_enabled_addresses", ""))

_UNIX_SOCKET = re.compile(r"unix(-abstract)?:(?!//[^/])[^?#]+")
_SCHEME = re.compile(r"^(dns|ipv4|ipv6):(///|/)?")
_ENDPOINT = re.compile(r"(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<host>[\w.]+))(?::\d+)?", re.ASCII)


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_local(target: str) -> bool:
    """Whether a gRPC target is a Unix socket, or names only loopback addresses and no name server."""
    if _UNIX_SOCKET.fullmatch(target):
        return True
    rest = _SCHEME.sub("", target)
    endpoints = map(_ENDPOINT.fullmatch, rest.split(",") if target.startswith(("ipv4:", "ipv6:")) else [rest])
    return all(found and is_loopback(found["ipv6"] or found["host"]) for found in endpoints)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
