"""`qutuner backends`: the devices that can be named."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from qutuner.cli import options, terminal


def backends(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[DEVICE]...", help="Names or device files to describe.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the devices that --backend knows by name, or describe some."""
    from qutuner.devices import device_names

    if not names:
        if as_json:
            terminal.print_json(device_names())
        else:
            print("\n".join(device_names()))
        return
    devices = [_describe(name) for name in names]
    if as_json:
        terminal.print_json(devices)
        return
    rows = [
        (
            d["name"],
            str(d["qubits"]),
            str(d["couplers"]),
            "yes" if d["errors"] else "no",
            " ".join(d["gates"]),
        )
        for d in devices
    ]
    terminal.print_table(("Name", "Qubits", "Couplers", "Errors", "Instructions"), rows, right=(1, 2))


def _describe(name: str) -> dict[str, Any]:
    from qutuner.devices import has_errors, load_device

    device = load_device(name)
    couplers = {frozenset(wires) for wires in device.target.qargs or () if wires and len(wires) == 2}
    return {
        "name": device.name,
        "qubits": device.target.num_qubits,
        "couplers": len(couplers),
        "errors": has_errors(device),
        "gates": sorted(device.target.operation_names),
    }
