"""The sites that a change brings. Code that was only moved, reformatted or reworded is not among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from demur.engines.mutation.exempt import Exemptions, is_cast, is_inert, is_meant_for_tests
from demur.engines.mutation.sites import Site, sites_in
from demur.engines.mutation.source import Source
from demur.model.edits import Edit, Edits
from demur.model.prose import is_prose
from demur.model.tests_in_source import inline_tests
from demur.syntax.module import qualified_name
from demur.syntax.node import DEFINITIONS, Node

#: A statement of fewer nodes may well be written twice by chance, so it has not moved.
_DISTINCTIVE = 7


@dataclass(frozen=True)
class ChangedFile:
    source: Source
    added_lines: set[int]
    sites: list[Site]


def changed_files(edits: Edits) -> list[ChangedFile]:
    sources = [edit for edit in edits.of("source") if is_meant_for_tests(edits.roles, edit.path)]
    removed = Counter(_identity(site) for edit in sources for site in _removed_sites(edit))
    moved = {old.node.shape for edit in sources for old in edit.removed if old.node.kind == "function"}
    files = []
    for edit in sources:
        if edit.new is None or not edit.added_lines or edit.new.compile_problem:
            continue
        source, sites = Source(edit.new), []
        for site in sites_in(source, Exemptions(edit.new, inline_tests(edits.head, edit.new)).covers):
            if edit.added_lines.isdisjoint(site.lines) or _is_idle(site):
                continue
            identity = _identity(site)
            if removed[identity] > 0:
                removed[identity] -= 1
            elif not (moved and site.function and site.function.shape in moved):
                sites.append(site)
        if sites:
            files.append(ChangedFile(source, edit.added_lines, sites))
    return files


def _removed_sites(edit: Edit) -> list[Site]:
    if edit.old is None:
        return []
    # An edit that only adds lines to a statement leaves no removed line.
    kept_before = (edit.kept_lines.get(line - 1, 0) for line in edit.added_lines)
    continued = set(kept_before)
    return [
        site
        for site in sites_in(Source(edit.old))
        if not edit.removed_lines.isdisjoint(site.lines) or not continued.isdisjoint(site.lines[:-1])
    ]


def _is_idle(site: Site) -> bool:
    """Return whether a site is a default or a decorator's argument with nothing in it to mutate."""
    return site.node.kind in ("param", "keyword") and (is_inert(site.node) or site.code.value is None)


def _identity(site: Site) -> Hashable:
    is_distinctive = sum(1 for _ in site.parts()) >= _DISTINCTIVE
    name = site.node.value if site.node.kind in ("param", "keyword") else site.node.target.dotted
    owner = "" if is_distinctive else qualified_name(site.node)
    return site.node.kind, name, owner, _meaning(site.code)


def _meaning(node: Node) -> Hashable:
    if node.kind == "cast":
        return _meaning(node.source)
    if is_cast(node) and len(node.arguments) == 2:
        return _meaning(node.arguments[1])
    if node.kind in DEFINITIONS:
        return None
    if (node.is_string or node.enclosing("raise")) and is_prose(node):
        return None
    if not node.children:
        return node.shape
    parts = (_meaning(child) for child in node.children if child and child is not node.annotation)
    return node.kind, node.value, "loose" in node.flags, *parts
