"""Whether a change tells a library's users of a break."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from demur.core.roles import language_of
from demur.core.text import decode
from demur.model.edits import Edits

_NOTES = r"(?i)change(s|log|set)|news|history|release|upgrad|migrat"
_MAJOR_VERSION = r"""(?m)^\s*"?version"?\s*[=:]\s*["'](0\.\d+|\d+)"""
_NOT_DENIED = r"(?<!no )(?<!non-)(?<!not a )"


class Announcements:
    """`texts` are the task, the summary and the commit messages."""

    def __init__(self, edits: Edits, texts: Iterable[str]) -> None:
        self._told, self._notes = "\n".join(texts), "\n".join(_new_notes(edits))

    def cover(self, name: str, word: str) -> bool:
        """Whether any break is announced, or the notes hold the name, or the texts the word that changed."""
        in_notes = rf"(?i){_NOT_DENIED}breaking|: major|(?<!\w){re.escape(name)}(?!\w)"
        in_texts = (
            rf"(?im)^\w+(\([^)\n]*\))?!:|{_NOT_DENIED}\bbreaking[ -]changes?\b|(?<!\w){re.escape(word)}(?!\w)"
        )
        return bool(re.search(in_notes, self._notes) or re.search(in_texts, self._told))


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
