"""Starts the command confined, judges its calls while it runs, and ends what it leaves."""

from __future__ import annotations

import os
import signal
import struct
import sys
import threading

from demur.sandbox import kin
from demur.sandbox.isolation.launcher import kernel, ruleset, seccomp
from demur.sandbox.isolation.launcher.judge import Judge

#: The options. Each but the last is followed by `=` and a path.
READ, WRITE, DEVICE, NETWORK = "read", "write", "device", "network"
_ADOPT_ORPHANS, _NO_NEW_PRIVILEGES, _CAPABILITIES_VERSION = 36, 38, 0x20080522
_CANNOT_START, _SIGNALLED = 126, 128


def main() -> None:
    end = sys.argv.index("--")
    options, command = sys.argv[1:end], sys.argv[end + 1 :]
    readable, writable, devices = (
        [option.partition("=")[2] for option in options if option.startswith(f"{grant}=")]
        for grant in (READ, WRITE, DEVICE)
    )
    judge = Judge(writable, NETWORK in options)
    started: list[int] = []

    def start() -> None:
        """Confinement binds a thread and what it starts, so the others stay free to judge."""
        try:
            kernel.call("prctl", _ADOPT_ORPHANS, 1, 0, 0, 0)
            kernel.call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
            ruleset.restrict_this_thread(readable, [*writable, *devices])
            kernel.call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))
            listener = seccomp.filter_this_thread(judge.calls)
            usual = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these
            child = os.posix_spawn(command[0], command, os.environ, setpgroup=0, setsigdef=usual)
            started.extend((listener, child))
        except OSError as error:
            print(error.strerror, file=sys.stderr)

    starter = threading.Thread(target=start)
    starter.start()
    starter.join()
    if not started:
        sys.exit(_CANNOT_START)
    listener, child = started
    threading.Thread(target=seccomp.answer_calls, args=(listener, judge), daemon=True).start()
    while (ended := os.wait())[0] != child:
        pass
    _end_orphans()
    status = os.waitstatus_to_exitcode(ended[1])
    os._exit(status if status >= 0 else _SIGNALLED - status)


def _end_orphans() -> None:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return
    kin.kill_all(lambda: [pid for pid in kin.everyone() if kin.parent_of(pid) == os.getpid()])
