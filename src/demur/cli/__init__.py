"""The command line. Each command is a module with `add_arguments` and `run`, loaded only when used."""

from __future__ import annotations

import argparse
import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import NoReturn

from demur import __version__
from demur.core.errors import InputError, explained
from demur.report.words import printable

COMMANDS = {
    "check": "gate a change",
    "init": "write settings, and put the gate in front of agents and commits",
    "doctor": "find and run the tests as a check would, and say what to mend",
    "waive": "say that a finding is meant",
    "claims": "test statements about the code",
    "prove": "prove contracts for all inputs, or find the input that breaks one",
    "audit": "see whether a proof means what it seems to",
    "trial": "measure how agents verify their own work",
    "batch": "check many changes",
    "hook": "answer a hook of an agent, of git or of GitHub Actions",
    "mcp": "serve check, claims, prove and explain to an agent",
    "replay": "check the change in a receipt again",
    "explain": "say what a rule looks for, and why",
    "controls": "see every rule flag a known-bad change and pass a look-alike",
    "demo": "watch demur reject a wrong change whose tests pass",
}
#: Syntax trees live to the end of these, so frequent collections would only walk them in vain.
_BRIEF_COMMANDS = ("check", "claims", "hook", "replay")
_ALLOCATIONS_BETWEEN_COLLECTIONS = 5_000_000
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


class _Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None and sys.argv[1:2] and sys.argv[1] in _BRIEF_COMMANDS:
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # to take the trees apart on the way out is slow after a large run
    _replace_closed_streams()
    try:
        with _stopping_cleanly():
            return _dispatch(sys.argv[1:] if arguments is None else list(arguments))
    except KeyboardInterrupt as stop:
        return _fail("stopped.", 128 + getattr(stop, "number", signal.SIGINT))
    except SystemExit as finished:  # argparse, after --help and --version
        return int(finished.code or 0)
    except Exception as error:  # Python's own exit status 1 would read as a rejection
        cause = explained(error)
        if cause is not error and os.environ.get("DEMUR_TRACEBACK"):
            raise
        if cause:
            return _fail(str(cause), 2 if isinstance(cause, InputError) else 3)
        return _fail(
            f"failed unexpectedly: {type(error).__name__}: {error}. DEMUR_TRACEBACK=1 shows where.", 3
        )


def _dispatch(arguments: list[str]) -> int:
    if spoilt := next((argument for argument in arguments if "\0" in argument), None):
        raise InputError(f"the argument {spoilt[:60]!r} holds a NUL character.")
    parser = _Parser(prog="demur", description="An independent verifier for code that agents write.")
    parser.add_argument("--version", action="version", version=f"demur {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(
            name, help=purpose, description=purpose.capitalize() + ".", allow_abbrev=False
        )
        if arguments[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            return int(module.run(command.parse_args(arguments[1:])))
    parser.parse_args(arguments)
    raise InputError("name the command first. See `demur --help`.")


def _replace_closed_streams() -> None:
    """A closed stream reads as empty and drops what is written. The exit status carries the verdict."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115


def _fail(message: str, status: int) -> int:
    print("demur: " + printable(" ".join(message.splitlines())), file=sys.stderr)
    return status


@contextlib.contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Unwind on the first signal, and let no later one cut the clean-up short."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if in_main_thread and hasattr(signal, name)]

    def stop(number: int, frame: object) -> None:
        for each in numbers:
            signal.signal(each, lambda *_: None)
        raise _Stopped(number)

    previous = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
