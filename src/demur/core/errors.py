"""The three ways in which demur stops short of an answer."""

import errno
import os

#: These say that a path is no good, wherever it is first used.
_OF_A_PATH = (errno.ENOENT, errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP, errno.ENOTDIR, errno.EISDIR)


class DemurError(Exception):
    """The message is for the user: it names the cause and, where there is one, the remedy."""


class InputError(DemurError):
    """Bad usage or bad input. The command ends with exit status 2."""


class MissingContent(InputError):
    """The clone lacks a file's content. Inside a rule, that costs only the rule's own answer."""


class Skipped(DemurError):
    """A check has nothing to work on. The change can still be accepted."""


class Inconclusive(DemurError):
    """A check should have run and could not."""


def explained(error: Exception) -> DemurError | None:
    """Return the error in the user's words, or None if it is a fault of demur's own."""
    if isinstance(error, DemurError):
        return error
    if isinstance(error, MemoryError):
        return Inconclusive("there is not enough memory for this input.")
    if type(error) is RuntimeError and isinstance(error.__context__, OSError):
        error = error.__context__  # how pathlib reports a loop of links before Python 3.13
    if not isinstance(error, OSError) or not error.strerror:
        return None
    if error.filename is None:
        if error.errno == errno.ENOENT and _has_no_working_folder():
            return InputError("the working folder has been deleted. Change to one that exists.")
        return Inconclusive(f"the system refused a request: {error.strerror}.")
    kind = InputError if error.errno in _OF_A_PATH else Inconclusive
    return kind(f"cannot use {str(error.filename)[:300]}: {error.strerror}.")


def _has_no_working_folder() -> bool:
    try:
        os.getcwd()  # noqa: PTH109
    except FileNotFoundError:
        return True
    return False


def require_extra(module: str, extra: str) -> None:
    """Where an optional dependency is absent, name the command that installs it. Imports nothing."""
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise InputError(f"this needs `{module}`, which is not installed. Run `{install_command(extra)}`.")


def install_command(extra: str) -> str:
    """With demur's own Python. Under pipx, the `pip` on the path would install into another environment."""
    import shlex
    import sys

    return f'{shlex.quote(sys.executable)} -m pip install "demur[{extra}]"'
