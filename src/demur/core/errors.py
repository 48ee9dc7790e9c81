"""The three ways in which demur stops short of an answer."""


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
