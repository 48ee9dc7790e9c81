"""New functions that do what an old one does, and leave a part of it out."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from demur.model.bodies import inputs, names_read
from demur.model.codebase import wrapping_decorators
from demur.model.counterparts import plain
from demur.model.edits import Edits
from demur.model.effects import is_logging
from demur.model.monorepo import Monorepo
from demur.syntax.module import Definition
from demur.syntax.node import EMPTY, Node

#: Fewer calls, attributes and constants than this are shared by chance.
_LEAST_TRAITS, _LEAST_UNDER_ONE_NAME = 5, 3
_OF_THE_ORIGINAL = 0.6
_MOST_FUNCTIONS, _MOST_FILES = 40, 12


class Rewritten(NamedTuple):
    copy: Definition
    original: Definition
    #: The first part of the original that the copy lacks.
    lacking: Node


class Rewrites:
    def __init__(self, edits: Edits) -> None:
        self._edits = edits
        gone = {d.node.value for edit in edits.of() for d in edit.removed}
        added = (d for edit in edits.of("source") for d in edit.added if d.node.value not in gone)
        self.functions = [d for d in added if _is_free(d) and len(_traits(d.node)) >= _LEAST_UNDER_ONE_NAME]

    def found(self) -> Iterator[Rewritten]:
        head = self._edits.head
        words = {copy: _words(copy) for copy in self.functions[:_MOST_FUNCTIONS]}
        # An original holds every word of its copy, so one search for the longest of each will do.
        paths = head.paths_mentioning({each[0] for each in words.values() if each}) if words else []
        texts = {path: head.tree.read(path) for path in paths if head.roles.of(path) == "source"}
        for copy, needed in words.items():
            holders = [p for p, text in texts.items() if needed and all(w.encode() in text for w in needed)]
            modules = (head.module(p) for p in holders[:_MOST_FILES] if p != copy.module.path)
            others = [d for m in modules if m and m.language == copy.module.language for d in m.definitions]
            alike = [found for d in others if _is_free(d) and (found := _compared(copy, d))]
            # Where several are alike, to write one for each case is the project's way.
            if len(alike) == 1 and self._can_be_called(copy, alike[0].original):
                yield from (each for each in alike if each.lacking)

    def _can_be_called(self, copy: Definition, original: Definition) -> bool:
        old = self._edits.base.module(original.module.path)
        if not old or all(d.name != original.name for d in old.definitions):
            return False
        monorepo = Monorepo(self._edits.head.tree)
        here, there = (monorepo.project_of(d.module.path) for d in (copy, original))
        is_within_reach = here == there or there in monorepo.dependencies(here)
        return is_within_reach and original.node.value not in names_read(copy.node.body)


def _is_free(definition: Definition) -> bool:
    node = definition.node
    return node.kind == "function" and node.parent is definition.module.root and not wrapping_decorators(node)


def _parts(function: Node) -> Iterator[Node]:
    """Yield what a function computes, without its logging and the wording of its errors."""
    stack = list(function.body.statements)[::-1]
    while stack:
        node = stack.pop()
        if node and not is_logging(node):
            yield node
            stack += () if node.kind == "raise" else node.children[::-1]


def _trait(node: Node) -> str:
    if node.kind in ("attribute", "keyword") or (node.kind == "call" and node.callee.kind == "name"):
        return plain(node.value or node.last_name)
    if node.kind == "constant":
        return repr(node.value) if node.value not in (None, 0, 1, "") else ""
    is_a_step = node.kind in ("compare", "binary", "boolean", "raise", "try")
    return f"{node.kind} {node.value}" if is_a_step else ""


def _traits(function: Node) -> Counter[str]:
    is_recursion = (function.value, "call")
    parts = (node for node in _parts(function) if (node.callee.dotted, node.kind) != is_recursion)
    return Counter(filter(None, map(_trait, parts)))


def _words(function: Definition) -> list[str]:
    """Return some attributes that it reads, or for want of any its texts as they are written."""
    parts = list(_parts(function.node))
    names = {node.value for node in parts if node.kind == "attribute"} - {"append", "push"}
    names = names or {function.module.source_of(n) for n in parts if n.is_string and n.value.isalnum()}
    return sorted(names, key=lambda name: (-len(name), name))[:4]


def _compared(copy: Definition, original: Definition) -> Rewritten | None:
    """Return None if they do different jobs. A function that adds or swaps something has a job of its own."""
    new, old = _traits(copy.node), _traits(original.node)
    is_namesake = plain(copy.node.value) == plain(original.node.value)
    lacking = old - new
    # `utf-8` is `utf-8-sig` without its fix, and so is a shorter pattern.
    own = [
        t
        for t in new.keys() - old.keys() - {"append", "push"}
        if not (t[0] == "'" and difflib.get_close_matches(t, lacking))
    ]
    shared = len(new.keys() & old.keys())
    least = _LEAST_UNDER_ONE_NAME if is_namesake else _LEAST_TRAITS
    # A fix is often one long statement, which must not outweigh the rest.
    steps = [{*map(_trait, step.walk())} & old.keys() for step in original.node.body.statements]
    fix = max((len(step) for step in steps if len(steps) > 3 and step.isdisjoint(new)), default=0)
    # A long copy may call one helper in place of another, and still be a copy that has lost a check.
    lost = [
        part
        for choice in original.node.body.find("if")
        if [step.kind for step in choice.body] in (["continue"], ["raise"], ["return"])
        for part in choice.test.find("constant", "attribute")
        if _trait(part) in old.keys() - new.keys()
    ]
    is_shorter = len([*copy.node.find("if")]) < len([*original.node.find("if")])
    swaps = is_namesake or bool(lost and is_shorter and shared >= 2 * _LEAST_TRAITS)
    if len(own) > swaps or shared < max(least, _OF_THE_ORIGINAL * (len(old) - min(fix, shared))):
        return None
    if len(inputs(copy.node)) > len(inputs(original.node)) or ("async" in copy.node.flags) != (
        "async" in original.node.flags
    ):
        return None
    missing = [node for node in _parts(original.node) if _trait(node) in lacking.keys() - {"append", "push"}]
    missing.sort(key=lambda node: (_trait(node) in new, bool(own) and node not in lost))
    choices = [list(function.node.body.find("if", "conditional")) for function in (copy, original)]
    spare = (
        choices[1][:1]
        if len(choices[1]) > len(choices[0]) and not any(copy.node.find("comprehension"))
        else []
    )
    # A test with traits that are all in the copy is there, if in another form.
    bare = (choice.test for choice in spare if not any(map(_trait, choice.test.walk())))
    return Rewritten(copy, original, next(iter((*missing, *bare)), EMPTY))
