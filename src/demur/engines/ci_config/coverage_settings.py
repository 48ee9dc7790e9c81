"""The settings of coverage.py, nyc and c8."""

from __future__ import annotations

import re
from collections.abc import Iterator

from demur.core.patterns import lazy_pattern
from demur.engines.ci_config.comparison import Comparison, Tool, section
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Documents, Table, items, table

MEASURES = ("lines", "branches", "functions", "statements")
#: Lines that no test is meant to run.
_NEVER_RUN = lazy_pattern(
    r"pragma|TYPE_CHECKING|__main__|NotImplemented|overload|abstract|Protocol|__repr__|assert_never"
    r"|AssertionError|assert False|if (0|False)|\\\.\\\.\\\.|\\\.\{3\}|\bpass\b|unreachable",
    re.IGNORECASE,
)


def _prefixed(documents: Documents, path: str) -> Table | None:
    sections = table(documents.data(path)).items()
    return {name[9:]: options for name, options in sections if name.startswith("coverage:")} or None


def _in_coveragerc(documents: Documents, path: str) -> Table | None:
    return _prefixed(documents, path) or table(documents.data(path))


def _compare_coverage(settings: Comparison) -> Iterator[Loosening]:
    yield from settings.lowered("report.fail_under")
    yield from settings.turned_off("run.branch")
    settings.files = [path for path in settings.files if settings.diff.is_source(settings.folder, path)]
    yield from settings.excluded("run.omit", "report.omit")
    yield from settings.included("run.include", "report.include")
    keys = ("report.exclude_lines", "report.exclude_also")
    had = [pattern for key in keys for pattern in items(settings.old.get(key), r"\n")]
    for key in keys:
        for pattern in items(settings.new.get(key), r"\n"):
            if pattern not in had and not _NEVER_RUN.search(pattern):
                yield settings.loss(key, pattern, f"no longer counts code that matches `{pattern}`")


def _compare_nyc(settings: Comparison) -> Iterator[Loosening]:
    yield from settings.lowered(*MEASURES)
    yield from settings.turned_off("check-coverage", "all")
    settings.files = [path for path in settings.files if settings.diff.is_source(settings.folder, path)]
    yield from settings.excluded("exclude")
    yield from settings.included("include")


COVERAGE = Tool(
    "coverage",
    "python",
    {
        ".coveragerc": _in_coveragerc,
        "setup.cfg": _prefixed,
        "tox.ini": _prefixed,
        "pyproject.toml": section("tool", "coverage"),
    },
    _compare_coverage,
)
NYC, C8 = (
    Tool(
        name,
        "typescript",
        {f".{name}rc": section(), f".{name}rc.*": section(), "package.json": section(name)},
        _compare_nyc,
        rivals=("nyc", "c8", "vitest", "jest"),
    )
    for name in ("nyc", "c8")
)
