"""Reading a file's bytes and text, with messages that name the file."""

from pathlib import Path

from qutuner.circuits.limits import MAX_FILE_BYTES
from qutuner.errors import InputError


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    require_size(str(path), len(data), limit)
    return data


def require_size(name: str, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise InputError(f"{name}: the file is larger than {limit // 2**20} MiB, which is the limit.")


def encodable(name: str) -> str:
    """A file's name that the locale could not decode holds surrogates, which Qiskit's native code refuses."""
    return name.encode(errors="backslashreplace").decode()


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: the file is not UTF-8 text. Save it as UTF-8.") from None
