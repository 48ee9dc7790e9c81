"""The renames that are plain from a change."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.engines.renames.occurrences import Rename
from demur.engines.renames.spellings import Name, words_of
from demur.engines.renames.swaps import swapped_names
from demur.model.edits import Edits
from demur.syntax.module import Module

_MOST_RENAMES = 12
#: So many identifiers that change alike show a concept, even where no class bears its name.
_IDENTIFIERS_OF_A_CONCEPT = 3
_BARE_WORD = lazy_pattern(r"(?<![\w.])[#$]?\w[\w$]*")


class _Names(NamedTuple):
    """What one edited file defines on each side, and the words that it held."""

    old: dict[str, str]
    new: dict[str, str]
    old_words: set[str]


def defined_names(module: Module) -> dict[str, str]:
    """The kind of each class, type, function, method, field and variable of the module, by its name."""
    scopes = [module.root, *module.nodes("class")]
    return {
        name: binding.node.kind
        for scope in scopes
        for name, bindings in module.scopes.bound_in(scope).items()
        for binding in bindings
        if binding.node.kind in ("class", "type", "function", "assign")
    }


def _core(old: str, new: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words in which two names differ, in the singular."""
    before, after = (
        [word.removesuffix("s") if len(word) > 3 and word[-2:] != "ss" else word for word in words_of(n)]
        for n in (old, new)
    )
    for end in (0, -1):
        while len(before) > 1 and len(after) > 1 and before[end] == after[end]:
            del before[end], after[end]
    return tuple(before), tuple(after)


def inferred_renames(edits: Edits) -> list[Rename]:
    """Concepts first, in all their spellings, and then single identifiers."""
    sources = [edit for edit in edits.of("source") if edit.old and edit.new]
    had = {name: kind for edit in sources if edit.old for name, kind in defined_names(edit.old).items()}
    has = {
        name: kind
        for edit in edits.of("source")
        if edit.new
        for name, kind in defined_names(edit.new).items()
    }
    gone, come = had.keys() - has.keys(), has.keys() - had.keys()
    if not (gone and come):
        return []
    swaps = swapped_names(edits)
    files = [
        _Names(defined_names(edit.old), defined_names(edit.new), set(_BARE_WORD.findall(edit.old.text)))
        for edit in sources
        if edit.old and edit.new
    ]
    renamed = {}
    for old in sorted(gone & swaps.keys()):
        [(new, count)] = swaps[old].most_common(1)
        is_usual = 2 * count > swaps[old].total()
        if new in come and is_usual and had[old] == has[new] and _heading_was_swapped(files, old, new):
            renamed[old] = new
    concepts = list(_concepts(renamed, had, swaps))
    singles = [
        Rename(Name(old, exact=True), Name(new, exact=True))
        for old, new in renamed.items()
        if len(words_of(old)) > 1 and old.lstrip("_#") != new.lstrip("_#")
    ]
    return (concepts + singles)[:_MOST_RENAMES]


def _heading_was_swapped(files: list[_Names], old: str, new: str) -> bool:
    """One definition took the other's place in its file, and the new name was not in use there."""
    file = next((file for file in files if old in file.old and new in file.new), None)
    return file is not None and (new not in file.old_words or len(words_of(new)) == 1)


def _concepts(
    renamed: dict[str, str], kinds: dict[str, str], swaps: dict[str, Counter[str]]
) -> Iterator[Rename]:
    alike: dict[tuple[tuple[str, ...], tuple[str, ...]], set[str]] = defaultdict(set)
    for old, news in swaps.items():
        for new in news:
            alike[_core(old, new)].add(old)
    found: dict[tuple[str, ...], Rename] = {}
    for old, new in renamed.items():
        before, after = _core(old, new)
        others = alike[before, after]
        if not before or "".join(before) == "".join(after):
            continue
        whole = Name(old)
        if kinds[old] in ("class", "type") and (
            any(other != old and next(whole.whole(other), None) for other in others)
            or (len(before) > 1 and len(before) == len(whole.words))
        ):
            found.setdefault(whole.words, Rename(whole, Name(new)))
        elif (len(before) > 1 and len(others) >= _IDENTIFIERS_OF_A_CONCEPT - 1) or len(
            others & renamed.keys()
        ) >= _IDENTIFIERS_OF_A_CONCEPT:
            found.setdefault(before, Rename(Name("_".join(before)), Name("_".join(after))))
    return iter(found.values())
