"""Files that the user names."""

from __future__ import annotations

import os
from pathlib import Path

from demur.core.errors import InputError


def with_home(name: str | Path) -> Path:
    """Expand `~` as a shell does, which leaves the name of an unknown user as it is."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def read_file(path: Path, limit: int) -> bytes:
    """Return its bytes. Raises `InputError` if it cannot be read, or has more than `limit`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than {limit // 1_000_000} MB, the most that demur reads of it.")
    return data
