"""Any file as text, and which files a rename leaves alone."""

from __future__ import annotations

import bisect
import re
from functools import cached_property

from demur.core.patterns import lazy_pattern
from demur.core.text import decode_text
from demur.model.project import Project
from demur.syntax.module import Module

MAX_BYTES = 2_000_000
_MIGRATION = lazy_pattern(
    r"(^|/)(\w*migrations?|migrate|alembic/versions|flyway|liquibase|drizzle|evolutions)/"
    r"|(^|/)(V\d[\d._]*__|\d{8,}[_-])[^/]*\.(sql|py|rb|[jt]s)$|\.(up|down)\.sql$|(^|/)versions/[0-9a-f]{4,}_[^/]*\.py$",
    re.IGNORECASE,
)
_HISTORY = lazy_pattern(
    r"(^|/)(change[-_]?logs?|changes|history|news|releases?([-_]?notes?)?|whats[-_]?new|upgrad(e|ing)"
    r"|migrat(ion|ing)|breaking[-_]changes|deprecations)([-_.][\w.-]*)?$"
    r"|(^|/)(\.changesets?|change[-_]?logs?(\.d)?|changes|news(fragments)?|release[-_]?notes|releases"
    r"|whats[-_]?new|adrs?|decisions|rfcs|_posts|blog)/",
    re.IGNORECASE,
)
_PROSE = lazy_pattern(r"(^|/)[^./]+$|\.(mdx?|rst|txt|adoc|markdown)$|(^|/)(\.changeset|release[-_]?notes)/")
_NOT_WRITTEN_HERE = lazy_pattern(
    r"(^|/)([^/]*[.-]lock(\.json|\.ya?ml|b)?|go\.sum|npm-shrinkwrap\.json|\.mailmap|\.git-blame-ignore-revs"
    r"|(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS)[^/]*|demur\.toml)$|\.(map|min\.css|patch|diff)$"
)


def history_kind(path: str) -> str:
    """What makes a file a record of the past, or nothing."""
    if _MIGRATION.search(path):
        return "a migration"
    return "a record of the past" if _HISTORY.search(path) and _PROSE.search(path) else ""


def is_foreign(project: Project, path: str) -> bool:
    return project.roles.of(path) == "vendored" or _NOT_WRITTEN_HERE.search(path) is not None


class Document:
    """`text` is empty for a binary file and for one beyond `MAX_BYTES`."""

    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path = project, path
        tree = project.tree
        data = tree.read(path) if tree.entries[path].is_file and tree.size(path) <= MAX_BYTES else b""
        text = decode_text(data)
        self.text = "" if "\0" in text[:8000] else text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def module(self) -> Module | None:
        return self.project.module(self.path)

    def line_at(self, offset: int) -> int:
        return bisect.bisect_right(self.starts, offset)

    def word_at(self, match: re.Match[str]) -> str:
        """The whole identifier around a match."""
        before = re.search(r"\w*\Z", self.text[max(0, match.start() - 80) : match.start()])
        after = re.match(r"\w*", self.text[match.end() : match.end() + 80])
        return f"{before[0] if before else ''}{match[0]}{after[0] if after else ''}"
