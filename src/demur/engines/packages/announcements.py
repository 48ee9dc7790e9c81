"""Whether a change tells a library's users of a break."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from demur.core.roles import language_of
from demur.core.text import decode
from demur.engines.renames.spellings import Name, words_of
from demur.model.edits import Edits

_NOTES = r"(?i)change(s|log|set)|news|history|release|upgrad|migrat"
_MAJOR_VERSION = r"""(?m)^\s*"?version"?\s*[=:]\s*["'](0\.\d+|\d+)"""
_REMOVAL = (
    r"(?i)\b(?:remov|delet|drop|retir|renam)\w* ((?:(?!\b(?:from|in|of|to|but)\s|[.;]\s)(?:.|\n +(?=\w)))*)"
)
_RENAMING = r"(?i)\b(?:renam|replac)|->|→"
_NOT_DENIED = r"(?<!no )(?<!non-)(?<!not a )"


class Announcements:
    """`texts` are the task, the summary and the commit messages."""

    def __init__(self, edits: Edits, texts: Sequence[str]) -> None:
        self._edits = edits
        self._told, self._notes = "\n".join(texts), "\n".join(_new_notes(edits))

    def cover(self, name: str, word: str) -> bool:
        """Whether any break is announced, or the notes hold the name, or the texts the word that changed."""
        in_notes = rf"(?i){_NOT_DENIED}breaking|: major|(?<!\w){re.escape(name)}(?!\w)"
        in_texts = (
            rf"(?im)^\w+(\([^)\n]*\))?!:|{_NOT_DENIED}\bbreaking[ -]changes?\b|(?<!\w){re.escape(word)}(?!\w)"
        )
        if re.search(in_notes, self._notes) or re.search(in_texts, self._told):
            return True
        return self._tells_of_removing(Name(word)) or self._tells_of_renaming(set(words_of(word)))

    def _tells_of_removing(self, name: Name) -> bool:
        """Whether a clause that removes something has the name in any spelling, such as `dry-run`."""
        clauses = re.findall(_REMOVAL, self._told) if len(name.words) > 1 else []
        return any(any(name.whole(clause)) for clause in clauses)

    def _tells_of_renaming(self, old: set[str]) -> bool:
        """Whether a line on a rename has the words in which a name differs from a new one."""
        lines = [set(words_of(line)) for line in self._told.split("\n") if re.search(_RENAMING, line)]
        return any(
            old & new and old - new and new - old and old ^ new <= line
            for line in lines
            for new in self._new_names
        )

    @cached_property
    def _new_names(self) -> list[set[str]]:
        """The words of each name that is new to a changed file of source."""
        pairs = ((edit.old.text, edit.new.text) for edit in self._edits.of("source") if edit.old and edit.new)
        fresh = (set(re.findall(r"\w+", new)) - set(re.findall(r"\w+", old)) for old, new in pairs)
        return [set(words_of(name)) for names in fresh for name in names]


def is_release_notes(path: str) -> bool:
    return bool(re.search(_NOTES, path)) and not language_of(path)


def _new_notes(edits: Edits) -> Iterator[str]:
    """Yield the new lines of release notes. A new major version reads as one."""
    for old, new in edits.files:
        is_manifest = bool(old and new and new.endswith(("pyproject.toml", "package.json")))
        if new and (is_manifest or is_release_notes(new)):
            before, after = (
                decode(s.tree.read(p)) if p else "" for s, p in ((edits.base, old), (edits.head, new))
            )
            if not is_manifest:
                yield from set(after.split("\n")) - set(before.split("\n"))
            elif re.findall(_MAJOR_VERSION, before) != re.findall(_MAJOR_VERSION, after):
                yield "breaking"
