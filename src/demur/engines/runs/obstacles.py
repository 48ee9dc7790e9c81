"""What kept a red test from running, as opposed to a failure in its own body."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from demur.core.patterns import lazy_pattern

if TYPE_CHECKING:
    from demur.frameworks.results import TestResult

Kind = Literal["disk", "isolation", "variable", "service", "package", "file", "ignored", "set-up"]

#: The system's own words, which a mock's exception seldom has.
_FULL_DISK = lazy_pattern(r"No space left on device|Disk quota exceeded|\bENOSPC\b|database or disk is full")
#: Isolation without namespaces closes the shared folders and those above them, as it cannot replace them.
_CLOSED_FOLDER = lazy_pattern(
    r"(Permission denied|Operation not permitted|\bE(ACCES|PERM)\b)[^'\n]*"
    r"'((/private)?(/var)?/tmp[/']|/(dev|home|run|var|Users)?')"
)
_NO_SERVICE = lazy_pattern(
    r"\[Errno -?\d+\] (Connect call failed|Network is|No route|Name or service|Temporary fail|nodename"
    r"|Cannot assign|No address)|Connection refused|\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b"
    r"|could not (connect to server|translate host name)|Is the server running|Can't connect to"
    r"|TypeError: fetch failed"
)
_NO_PACKAGE = lazy_pattern(
    r"No module named '?(?P<python>[\w.]+)"
    r"|(Cannot find (module|package)|Failed to (resolve import|load url)) ['\"]?(?P<script>[^'\"\s]+)"
    r"|^ImportError\b"
)
_NO_FILE = lazy_pattern(
    r"\[Errno (1|2|13|30)\] |\b(ENOENT|EACCES|EROFS|EPERM)\b|: (command )?not found|exit status 127\b"
)


class Obstacle(NamedTuple):
    kind: Kind
    #: The variables, the package or the ignored file that it lacks.
    names: tuple[str, ...] = ()

    @property
    def step(self) -> str:
        """The one thing to do for the test to run."""
        listed = ", ".join(f'"{name}"' for name in self.names)
        return {
            "disk": "Free some space in the temporary folder, or point TMPDIR at another",
            "isolation": "Make it use TMPDIR, or install bubblewrap, which gives tests a /tmp of their own",
            "variable": f"Set {' and '.join(self.names)}, and add `allow-env = [{listed}]` to the settings",
            "service": "Start the service, and add `allow-network = true` to the settings",
            "package": "Install what it imports, or name an interpreter that has it with --python",
            "file": "Install the program that it needs, or make the file with setup-cmd",
            "ignored": f"Tests get no file that git does not track. Pass `--lend {shlex.join(self.names)}`, "
            f"or add `lend = [{listed}]` to the settings",
            "set-up": "Mend its set-up, or give it what it needs with setup-cmd, allow-env or allow-network",
        }[self.kind]


def obstacle_of(result: TestResult) -> Obstacle | None:
    """Return what kept a test from running. None if it passed, hung, or failed in its own body."""
    if result.outcome not in ("failed", "error", "unfinished"):
        return None
    text = f"{result.message}\n{result.cause}"
    if _FULL_DISK.search(text):
        return Obstacle("disk")
    if _CLOSED_FOLDER.search(text):
        return Obstacle("isolation")
    if result.lacks:
        return Obstacle("ignored", (result.lacks,))
    if package := _NO_PACKAGE.search(text):
        return Obstacle("package", tuple(filter(None, (package["python"], package["script"]))))
    if _NO_SERVICE.search(text):
        return Obstacle("service")
    if result.unset:
        named = tuple(name for name in result.unset if name in text)
        return Obstacle("variable", named or result.unset)
    if _NO_FILE.search(text):
        return Obstacle("file")
    return Obstacle("set-up") if result.in_set_up or result.kind == "file" else None


def own_failures(results: Iterable[TestResult]) -> list[TestResult]:
    """Return the results of the tests that ran, and failed in their own bodies."""
    return [result for result in results if result.outcome == "failed" and not obstacle_of(result)]
