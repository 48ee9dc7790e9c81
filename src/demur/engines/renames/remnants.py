"""The old spellings that a rename left, and the words that it should not have touched."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.renames.aliases import is_shim
from demur.engines.renames.documents import Document, history_kind, is_foreign
from demur.engines.renames.inference import defined_names
from demur.engines.renames.occurrences import ADDRESS, ALIAS, LONGER_WORD, Occurrence, Rename, Scan
from demur.model.edits import Edits
from demur.syntax.module import Module

#: An inferred rename that leaves its old name in more files than this was not meant to be complete.
_MOST_FILES_IF_INFERRED = 25
#: With these, a longer word is still the concept, and so was right to change.
_DERIVED = lazy_pattern(
    r"(sub|my|un|re|non|pre|mini|get|set|is|has|new|old|num)?_(ids?|d|ed|ing|er|ers|able|s)?", re.I
)
_PASSES_ON = lazy_pattern(r"""\s*(from\s|import\s|export\s+(type\s+)?\{|__all__|["']?\w+["']?,?\s*$)""")


class Remnants(NamedTuple):
    rename: Rename
    #: By path.
    in_text: dict[str, list[Occurrence]]
    in_paths: dict[str, re.Match[str]]


class Casualty(NamedTuple):
    """An old name that should have stayed, and was replaced."""

    path: str
    line: int
    old_path: str
    occurrence: Occurrence
    #: What it became.
    word: str

    @property
    def is_certain(self) -> bool:
        return self.occurrence.stays != ADDRESS  # the address may be the project's own


class Sweep:
    def __init__(self, edits: Edits, renames: Sequence[Rename], is_excluded: Callable[[str], bool]) -> None:
        self._edits, self._renames = edits, renames
        self._is_excluded = is_excluded
        needles = {needle for rename in renames for needle in rename.old.needles()}
        if any(rename.declared for rename in renames):
            needles |= {"\0".join(needle) for needle in needles if needle.isascii()}  # in UTF-16
        paths = filter(self._is_read, edits.head.tree.search(needles))
        self.documents = [Document(edits.head, path) for path in paths if not history_kind(path)]
        self._changed = [
            (Document(edits.base, old), Document(edits.head, new))
            for old, new in edits.files
            if old and new and self._is_read(new)
        ]

    def _is_read(self, path: str) -> bool:
        return not (is_foreign(self._edits.head, path) or self._is_excluded(path))

    def remnants(self, rename: Rename) -> Remnants | None:
        """None where an inferred rename turns out not to be one."""
        holders = [document for document in self.documents if next(rename.old.whole(document.text), None)]
        if not rename.declared and (
            len(holders) > _MOST_FILES_IF_INFERRED or not self._is_plain(rename, holders)
        ):
            return None
        found = {document: list(Scan(document, rename).occurrences()) for document in holders}
        kept = {each.word for occurrences in found.values() for each in occurrences if each.stays == ALIAS}
        if kept and not rename.declared and rename.old.exact:
            return None
        in_text = {}
        for document, occurrences in found.items():
            left = [
                each
                for each in occurrences
                if not each.stays
                and not (each.word in kept and self._serves_an_alias(document, each, rename))
                and not self._came_from_another_rename(document, each, rename)
            ]
            if left and (rename.declared or not _sets_its_own(document, left[0])):
                in_text[document.path] = left
        return Remnants(rename, in_text, dict(self._paths(rename)))

    def _is_plain(self, rename: Rename, holders: Sequence[Document]) -> bool:
        """Nothing else is defined under the old name, and the change replaced a fair share of it."""
        old = rename.old
        for module in (document.module for document in holders if document.module):
            for name, kind in defined_names(module).items() if old.exact or module.role == "source" else ():
                is_it = name == old.text or (old.pattern.fullmatch(name) and kind in ("class", "type"))
                if is_it:
                    return False
            if old.exact and _is_bound_otherwise(module, old.text):
                return False
        if old.exact:
            return True
        replaced = sum(_count(rename, before) - _count(rename, after) for before, after in self._changed)
        left = sum(_count(rename, document) for document in holders)
        return left <= (2 * replaced + 2 if len(old.words) > 1 else replaced)

    def _serves_an_alias(self, document: Document, occurrence: Occurrence, rename: Rename) -> bool:
        """A kept alias has to be exported, and may be tested."""
        if self._edits.roles.belongs_to_tests(document.path):
            near = "\n".join(document.lines[max(0, occurrence.line - 8) : occurrence.line + 8])
            return re.search("alias|compat|deprecat|legacy|old_?name", document.path + near, re.I) is not None
        is_front = re.search(r"(^|/)(__init__\.py|index\.\w+)$", document.path) is not None
        line = document.lines[occurrence.line - 1]
        return (is_front or ("__all__" in document.text and "import" not in line)) and bool(
            _PASSES_ON.match(line)
        )

    def _came_from_another_rename(self, document: Document, occurrence: Occurrence, rename: Rename) -> bool:
        """With `a=b` and `b=c`, a `b` on a new line is what became of an `a`."""
        sources = [other for other in self._renames if other.new.words == rename.old.words != other.old.words]
        before = next((old for old, new in self._changed if new.path == document.path), None)
        if not sources or before is None:
            return bool(sources) and document.path not in self._edits.base.tree
        line = rename.old.pattern.sub("\0", document.lines[occurrence.line - 1])
        earlier = {source.old.pattern.sub("\0", text) for source in sources for text in before.lines}
        return line in earlier or document.lines[occurrence.line - 1] not in before.lines

    def _paths(self, rename: Rename) -> Iterator[tuple[str, re.Match[str]]]:
        head = self._edits.head
        for path in filter(rename.old.pattern.search, head.tree.entries):
            renamed = {at for match in rename.new.whole(path) for at in range(*match.span())}
            match = next(
                (m for m in rename.old.whole(path) if not renamed.issuperset(range(*m.span()))), None
            )
            if match and self._is_read(path) and not history_kind(path) and not is_shim(Document(head, path)):
                yield path, match

    def casualties(self, rename: Rename) -> Iterator[Casualty]:
        either = re.compile(
            "|".join(
                f"(?:{name.pattern.pattern})" for name in sorted(rename[:2], key=lambda n: -len(n.text))
            ),
            re.IGNORECASE,
        )
        for before, after in self._changed:
            if rename.old.pattern.search(before.text) and rename.new.pattern.search(after.text):
                yield from _casualties(before, after, rename, either)


def _sets_its_own(document: Document, first: Occurrence) -> bool:
    """Whether a script sets a variable of this name and reads it back, which makes it a namesake."""
    word = re.escape(first.word)
    return bool(
        re.match(rf"\s*{word}=", document.lines[first.line - 1])
        and re.search(rf"\$\{{?{word}\b", document.text)
    )


def _casualties(
    before: Document, after: Document, rename: Rename, either: re.Pattern[str]
) -> Iterator[Casualty]:
    """A new line is matched with the old one that is the same but for the two names."""
    had, has = set(before.lines), set(after.lines)
    new_lines: dict[str, list[int]] = defaultdict(list)
    for number, text in enumerate(after.lines, 1):
        if text not in had:
            new_lines[either.sub("\0", text)].append(number)
    for occurrence in Scan(before, rename).occurrences():
        text = before.lines[occurrence.line - 1]
        if not occurrence.stays or text in has or not (numbers := new_lines.get(either.sub("\0", text))):
            continue
        column = occurrence.match.start() - before.starts[occurrence.line - 1]
        place = sum(match.end() <= column for match in either.finditer(text))
        start = after.starts[numbers[0] - 1]
        matches = list(either.finditer(after.text, start, start + len(after.lines[numbers[0] - 1])))
        if (
            place < len(matches)
            and matches[place][0] != occurrence.match[0]
            and _had_to_stay(before, after, occurrence, rename)
        ):
            yield Casualty(after.path, numbers[0], before.path, occurrence, after.word_at(matches[place]))


def _had_to_stay(before: Document, after: Document, occurrence: Occurrence, rename: Rename) -> bool:
    match = occurrence.match
    if occurrence.stays == LONGER_WORD:
        head = re.search(r"[A-Z]?[a-z]*\Z|[A-Z]*\Z", before.text[max(0, match.start() - 30) : match.start()])
        tail = re.match(r"[A-Z]*" if match[0].isupper() else "[a-z]*", before.text[match.end() :][:30])
        prefix = head[0] if head and (match[0].islower() or head[0].isupper()) else ""
        return not rename.old.exact and not _DERIVED.fullmatch(f"{prefix}_{tail[0] if tail else ''}")
    if history_kind(before.path):
        # What is not released yet is no history.
        headings = re.findall(
            r"(?im)^\W*(unreleased|(?:version )?v?\d+\.\d+)(.*)", before.text[: match.start()]
        )
        is_fragment = before.project.roles.of(before.path) == "docs" and re.search(
            r"(changeset|news\w*|\.d)/", before.path
        )
        return (
            rename.declared
            and not is_fragment
            and not (headings and "unreleased" in "".join(headings[-1]).lower())
        )
    if occurrence.stays == ALIAS:
        # The alias is broken if it now leads to itself. Any other deprecated code is renamed with the rest.
        line = before.lines[occurrence.line - 1]
        return next(rename.new.whole(line), None) is not None
    return rename.declared and not occurrence.stays.startswith("code")


def _count(rename: Rename, document: Document) -> int:
    renamed = (
        sum(1 for _ in rename.new.whole(document.text)) if rename.old.pattern.search(rename.new.text) else 0
    )
    return sum(1 for _ in rename.old.whole(document.text)) - renamed


def _is_bound_otherwise(module: Module, name: str) -> bool:
    """As a parameter, an inner function, a local variable or an attribute that is assigned."""
    for kind in ("param", "function", "name", "attribute"):
        for node in module.nodes(kind):
            if node.value == name and (parent := node.parent):
                is_stored = "store" in node.flags or parent.target is node
                if kind in ("param", "function") or (is_stored and parent.kind != "alias"):
                    return True
    return False
