"""Picks the first back end that is seen to hold a canary."""

from __future__ import annotations

import select
import socket
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from demur.sandbox import leftovers
from demur.sandbox.isolation import bubblewrap, landlock, sandbox_exec
from demur.sandbox.isolation.confinement import Backend, Confinement, Mount
from demur.sandbox.isolation.lending import hidden_among, installation_of
from demur.sandbox.own_programs import own_environment
from demur.sandbox.process import Processes

BACKENDS = (bubblewrap.BACKEND, landlock.BACKEND, sandbox_exec.BACKEND)
_SECONDS = 30
_CANARY = """
import _socket, posix, sys
inside, outside, port = sys.argv[1:]
for attempt in (lambda: open(outside, "w"), lambda: _socket.socket().connect(("127.0.0.1", int(port)))):
    try:
        attempt()
    except OSError:
        pass
open(inside, "w")
posix.chmod(inside, 0o600)
"""
#: A failure is not remembered, since its cause may pass.
_seen_to_hold: set[tuple[Backend, str]] = set()


class Isolator(NamedTuple):
    """A back end that works here."""

    backend: Backend
    program: str

    def wrap(self, argv: Sequence[str], confinement: Confinement) -> list[str]:
        return self.backend.wrap(self.program, argv, confinement)


class Choice(NamedTuple):
    isolator: Isolator | None
    #: Why each back end before it was passed over.
    obstacles: list[str]


def choose(processes: Processes) -> Choice:
    obstacles = []
    for backend in BACKENDS:
        if not (program := backend.program()):
            obstacles.append(f"{backend.name} is not installed")
            continue
        isolator = Isolator(backend, program)
        if isolator in _seen_to_hold or not (fault := _fault_of(isolator, processes)):
            _seen_to_hold.add(isolator)
            return Choice(isolator, obstacles)
        obstacles.append(f"{backend.name} does not work here ({fault})")
    return Choice(None, obstacles)


def _fault_of(isolator: Isolator, processes: Processes) -> str | None:
    """Judged by what arrives outside, and not by what the canary says."""
    try:
        listener = socket.create_server(("127.0.0.1", 0))
    except OSError as error:
        return f"no listener can be opened to try it: {error.strerror}"
    with listener, leftovers.temporary_folder() as folder:
        copy, beside = folder / "copy", folder / "beside"
        copy.mkdir()
        beside.mkdir()
        python = Path(sys.executable)
        lent = hidden_among([Path(sys.prefix), Path(sys.base_prefix), *installation_of(python)])
        mounts = [Mount(copy, copy, writable=True), *(Mount(path, path) for path in (beside, *lent))]
        targets = (copy / "canary", beside / "canary", listener.getsockname()[1])
        argv = [str(python), "-ISB", "-c", _CANARY, *map(str, targets)]
        confinement = Confinement(mounts, copy, is_sealed=True)
        done = processes.run(isolator.wrap(argv, confinement), copy, own_environment(), _SECONDS)
        if (beside / "canary").exists():
            return "a write outside the copy went through"
        if select.select([listener], [], [], 0)[0]:
            return "a connection went through"
        return None if done.status == 0 and (copy / "canary").exists() else done.tail(1) or done.ending
