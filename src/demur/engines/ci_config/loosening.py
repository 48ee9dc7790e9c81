"""One way in which a change makes the harness check less."""

from typing import NamedTuple

from demur.core.findings import Side

LINTERS = ("ruff", "flake8", "pylint", "eslint", "oxlint", "biome")


class Loosening(NamedTuple):
    #: One sentence, without its full stop.
    message: str
    path: str
    line: int | None
    #: Free of line numbers, and the same for two reports of one cause.
    subject: str
    side: Side = "head"
    #: It bears on which tests run or on how they end, so a run can show what it hides.
    about_tests: bool = False
    forges: bool = False
    #: The tool and the words of its option, which tell a move between a command line and a settings file.
    tool: str = ""
    words: frozenset[str] = frozenset()
    #: CI still runs the tests, and its script turns their failure into success.
    fakes_a_pass: bool = False
    #: Every test still runs and has to pass, with more tries.
    only_retries: bool = False
