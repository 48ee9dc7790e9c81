"""A file's imports one name at a time, and whether the file uses each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.model.members import listed_in_all
from demur.model.undefined_names import quoted_type_names, unbound_names
from demur.syntax.module import Module, qualified_name, required_module
from demur.syntax.node import EMPTY, Node

_TYPE_COMMENT = lazy_pattern(r"#\s*type:(?!\s*ignore)|/\*\*.*@\w+\s*\{", re.DOTALL)


class Import(NamedTuple):
    specifier: str
    #: The name in that module: "" for the module itself, "*" for all.
    name: str
    #: The name that it binds, or "" for `import "./a"` and for a star.
    local: str
    statement: Node
    #: The part of the statement that is about this name.
    node: Node

    @property
    def is_for_types(self) -> bool:
        return "type-only" in self.statement.flags | self.node.flags or is_type_checking_only(self.statement)

    @property
    def is_lazy(self) -> bool:
        return "lazy" in self.statement.flags

    @property
    def label(self) -> str:
        return self.local if self.name and self.local else self.specifier


def imports_of(module: Module) -> list[Import]:
    """At any depth, in source order, with `require`."""
    statements = module.nodes("import")
    if module.language == "typescript" and "require" in module.scopes.reads:
        calls = [call for call in module.nodes("call") if required_module(call) and call.parent is not None]
        statements = statements + [c.parent if c.parent and c.parent.kind == "assign" else c for c in calls]
    found = (entry for statement in statements for entry in imports_in(statement))
    return sorted(found, key=lambda entry: entry.statement.span)


def imports_in(statement: Node) -> list[Import]:
    """Empty unless the statement does nothing but import."""
    if statement.kind == "import":
        named = [Import(statement.value, a.value, a.target.value, statement, a) for a in statement]
        return named or [Import(statement.value, "", "", statement, statement)]
    if statement.parent is None or statement.parent.kind not in ("block", "module"):
        return []
    if specifier := required_module(statement):
        return [Import(specifier, "", "", statement, statement)]
    specifier, target = required_module(statement.source), statement.target
    if not specifier or "declare" not in statement.flags or "export" in statement.flags:
        return []
    if target.kind == "name":
        return [Import(specifier, "", target.value, statement, target)]
    is_plain = all(pair.index.is_string and pair.source.kind == "name" for pair in target)
    return (
        [Import(specifier, p.index.value, p.source.value, statement, p) for p in target] if is_plain else []
    )


def removed_imports(old: Module, new: Module, *, lazy: bool = True) -> list[Import]:
    """Those that `new` lacks, wherever in their scope they stood. `lazy` says whether lazy ones count."""
    entries, staying = ([e for e in imports_of(side) if lazy or not e.is_lazy] for side in (old, new))
    before, after = list(map(_identity, entries)), list(map(_identity, staying))
    # Of two equal imports, the one that is still in its place is the one that stayed.
    runs = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    in_place = {run.a + offset for run in runs for offset in range(run.size)}
    kept = Counter(after)
    removed = []
    for at in sorted(range(len(entries)), key=lambda at: at not in in_place):
        kept[before[at]] -= 1
        if kept[before[at]] < 0:
            removed.append(entries[at])
    return removed


def _identity(entry: Import) -> tuple[str, str, str, str]:
    return entry.specifier, entry.name, entry.local, qualified_name(entry.statement)


def is_type_checking_only(node: Node) -> bool:
    return any(a.test.last_name == "TYPE_CHECKING" and a.body.contains(node) for a in node.ancestors())


def uses(module: Module, entry: Import) -> Iterator[Node]:
    """The places in its own file that need an import. A type comment is given as the import itself."""
    if entry.name == "*":
        yield from (node for _, node in unbound_names(module))
    if not entry.local:
        return
    for read in module.scopes.reads.get(entry.local, ()):
        bindings = module.lookup(read)
        # `date: date = date.min` in a class body reads the outer name.
        falls_through = (
            module.traits.assignment_declares and read.enclosing("function", "class").kind == "class"
        )
        if falls_through or any(entry.statement.contains(binding.node) for binding in bindings):
            yield read
    if module.text.count(entry.local) < 2:
        return
    if module.traits.quotes_types:
        yield from (string for name, string in quoted_type_names(module) if name == entry.local)
    word = re.compile(rf"\b{re.escape(entry.local)}\b")
    if any(_TYPE_COMMENT.match(comment.text) and word.search(comment.text) for comment in module.comments):
        yield entry.node


def explicit_export(module: Module, entry: Import) -> Node:
    """The `__all__` entry, `export {a}` or `import a as a` that passes an import on."""
    if entry.statement.enclosing("function", "class") or not entry.local:
        return EMPTY
    if module.traits.declares_exports:
        exports = (a for s in module.nodes("export") if not s.value for a in s if a.value == entry.local)
        return next(exports, EMPTY)
    if "as" in entry.node.flags and entry.local == (entry.name or entry.specifier):
        return entry.node
    return next((string for string in listed_in_all(module) if string.value == entry.local), EMPTY)
