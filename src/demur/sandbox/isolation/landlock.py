"""Shuts a program in with Landlock and seccomp, which need neither an install nor a privilege."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from demur.sandbox.isolation.confinement import Backend, Confinement, name_server_settings
from demur.sandbox.isolation.launcher import start
from demur.sandbox.own_programs import own_program

_DEVICES = tuple(Path("/dev", name) for name in ("null", "zero", "full", "random", "urandom", "tty"))
#: Suites need these for terminals and multiprocessing, and other programs keep things there too.
_SHARED_DEVICES = tuple(Path("/dev", name) for name in ("ptmx", "pts", "shm"))


def _wrap(program: str, argv: Sequence[str], confinement: Confinement) -> list[str]:
    hidden = confinement.hidden
    tops = [Path("/"), *confinement.sources(writable=False)]
    readable = [path for top in tops for path in _all_but([*hidden, Path("/dev")], top)]
    if confinement.has_network:
        readable.append(name_server_settings())
    writable = confinement.sources(writable=True)
    if not confinement.is_sealed:
        writable += (place for place in _SHARED_DEVICES if not any(h.is_relative_to(place) for h in hidden))
    grants = {start.READ: readable, start.WRITE: writable, start.DEVICE: _DEVICES}
    options = [f"{grant}={path}" for grant, paths in grants.items() for path in paths]
    options += [start.NETWORK] * confinement.has_network
    return [*own_program(start.__name__), *options, "--", *argv]


def _all_but(hidden: Sequence[Path], top: Path) -> Iterator[Path]:
    """Landlock can only grant, so a folder is hidden by granting all that lies beside the way to it."""
    if not any(path.is_relative_to(top) for path in hidden):
        yield top
        return
    with contextlib.suppress(OSError):
        for entry in top.iterdir():
            if entry not in hidden and not entry.is_symlink():
                yield from _all_but(hidden, entry)


BACKEND = Backend("landlock", lambda: sys.executable if sys.platform == "linux" else None, _wrap)
