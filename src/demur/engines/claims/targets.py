"""From a name as someone wrote it, short or in full, to the code that it means."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence

from demur.core.errors import InputError
from demur.core.patterns import lazy_pattern
from demur.engines.claims.model import quoted
from demur.model.codebase import DEFINES, Codebase, Target, class_symbol
from demur.model.project import Symbol
from demur.syntax.module import import_origin, qualified_name
from demur.syntax.node import Node

_FILE_AND_REST = lazy_pattern(r"(.+?\.(?:pyi?|[cm]?[jt]sx?))(?:(?:::?|#)(.*))?")


class MissingTarget(InputError):
    """A claim is about something that is not there."""


class AmbiguousTarget(InputError):
    """A short name fits several definitions."""


def split(written: str) -> tuple[str, list[str]]:
    """The file, if one is given, and the parts of the name."""
    name = re.sub(r"\(.*\)$", "", written.strip())
    match = _FILE_AND_REST.fullmatch(name)
    file, rest = (match[1], match[2] or "") if match else ("", name)
    rest = re.sub(r"^\d[\d:-]*$|^L\d[\dL-]*$", "", rest).replace(".prototype.", ".")
    return file.removeprefix("./"), [part for part in re.split(r"[./:]+|(?<=\w)#", rest) if part]


def files_named(code: Codebase, name: str) -> list[str]:
    entries = code.project.tree.entries
    return [name] if name in entries else [path for path in entries if path.endswith("/" + name)]


def candidates(code: Codebase, written: str) -> list[Target]:
    """All that a name may mean. Source comes before tests and examples, and hides them."""
    file, parts = split(written)
    if file:
        starts = [(Target(code.module_name(path), path), parts) for path in files_named(code, file)]
        found = list(_descend_all(code, starts))
        if not found and len(parts) == 1:  # `state.py::_save`
            found = [target for start, _ in starts for target in defined_in(code, start.path, parts[0])]
    else:
        found = _qualified(code, parts) or (_short(code, parts) if parts else [])
    found = list({(target.path, target.node): target for target in reversed(found)}.values())[::-1]
    found = [t for t in found if not t.path.endswith((".pyi", ".d.ts"))] or found
    return [target for target in found if code.project.roles.of(target.path) == "source"] or found


def find(code: Codebase, written: str) -> Target:
    found = candidates(code, written)
    if len(found) > 1:
        names = quoted(target.name for target in found[:4])
        raise AmbiguousTarget(f"`{written}` may mean any of {names}. Name one in full.")
    if not found:
        near = nearest(code, written)
        hint = f"Did you mean `{near}`?" if near else "Name it as `package.module.Class.member`."
        raise MissingTarget(f"`{written}` does not exist. {hint}")
    return found[0]


def nearest_owner(code: Codebase, written: str) -> tuple[list[Target], list[str]]:
    """What the longest existing start of a name means, and the parts that are left over."""
    file, parts = split(written)
    for count in range(len(parts) - 1, -1 if file else 0, -1):
        start = ".".join(parts[:count])
        if found := candidates(code, f"{file}:{start}" if file else start):
            return found, parts[count:]
    return [], parts


def nearest(code: Codebase, written: str) -> str:
    owners, rest = nearest_owner(code, written)
    if not rest:
        return ""
    if owners:
        choices = {name: f"{owner.name}.{name}" for owner in owners for name in _names_in(code, owner)}
    else:
        words = _words_like(code, rest[0]) | code.module_parts.keys()
        choices = {word: word for word in words}
    for close in difflib.get_close_matches(rest[0], sorted(choices), n=5, cutoff=0.5):
        if found := candidates(code, ".".join([choices[close], *rest[1:]])):
            return found[0].name
    for count in (2, 1):  # it may have moved
        if found := candidates(code, ".".join(rest[-count:])):
            return found[0].name
    closest = difflib.get_close_matches(rest[0], sorted(choices), n=1, cutoff=0) if owners else []
    return choices[closest[0]] if closest else ""


def member_of(code: Codebase, holder: Target, word: str) -> Target | None:
    name = f"{holder.name}.{word}"
    if owner := holder.as_class:
        for spelling in (word, f"#{word}"):
            if member := code.member(owner, spelling):
                return Target(name, member.owner.path, member.node, owner, member.owner, spelling)
        return None
    module = code.module(holder.path)
    if original := aliased(code, holder):
        return member_of(code, original, word)
    if holder.node:
        inner = (d for d in module.definitions if d.name == f"{qualified_name(holder.node)}.{word}")
        keys = (pair for pair in holder.node.source if pair.kind == "pair" and pair.index.value == word)
        node = next((d.node for d in inner), None) or next(keys, None)
        return Target(name, holder.path, node, word=word) if node else None
    if symbol := code.names.member(Symbol(holder.path), word):
        return Target(name, symbol.path, _working(code, symbol), word=symbol.name.rpartition(".")[2] or word)
    if bindings := module.top.get(word):  # not exported, or imported from outside the project
        origin = import_origin(bindings[-1])
        if not (origin and code.project.find_import(holder.path, origin[0])):
            return Target(name, holder.path, bindings[-1].node, word=word)
    return None


def aliased(code: Codebase, holder: Target) -> Target | None:
    """The module or class that a variable is another name for, as after `storage = db`."""
    module = code.module(holder.path)
    is_alias = (
        holder.node.kind == "assign"
        and holder.node.source.dotted
        and len(module.top.get(holder.word, ())) == 1
    )
    symbol = code.project.resolve(module, holder.node.source) if is_alias else None
    if symbol and not symbol.instance and symbol.node.kind in ("empty", "class"):
        return Target(holder.name, symbol.path, symbol.node)
    return None


def _working(code: Codebase, symbol: Symbol) -> Node:
    """Of a variable, the first assignment."""
    bindings = code.module(symbol.path).top.get(symbol.name)
    return bindings[0].node if bindings and symbol.node.kind == "assign" else symbol.node


def _qualified(code: Codebase, parts: Sequence[str]) -> list[Target]:
    """Names that start with a module. Its full name is preferred to its last parts."""
    starts: dict[bool, list[tuple[Target, Sequence[str]]]] = {True: [], False: []}
    for count in range(len(parts), 0, -1):
        for path, spelling in code.module_parts.get(parts[count - 1], ()):
            if spelling[-count:] == tuple(parts[:count]):
                name = code.module_name(path)
                is_full = len(spelling) == count or name == ".".join(parts[:count])
                starts[is_full].append((Target(name, path), parts[count:]))
    if len(parts) == 1 and (defined := _short(code, parts)):
        return defined
    return list(_descend_all(code, starts[True])) or list(_descend_all(code, starts[False]))


def _short(code: Codebase, parts: Sequence[str]) -> list[Target]:
    paths = code.paths_with(parts[0], DEFINES)
    for chosen in ([path for path in paths if code.project.roles.of(path) == "source"], paths):
        starts = [(target, parts[1:]) for path in chosen for target in defined_in(code, path, parts[0])]
        if starts:
            return list(_descend_all(code, starts))
    return []


def defined_in(code: Codebase, path: str, word: str) -> Iterator[Target]:
    """What one file defines under a word: at its top, or in its classes."""
    module = code.module(path)
    top = Target(code.module_name(path), path)
    if any(not import_origin(binding) for binding in module.top.get(word, ())):
        yield from filter(None, [member_of(code, top, word)])
    for node in module.nodes("class"):
        if word in code.project.own_members(class_symbol(path, node)):
            holder = Target(f"{top.name}.{qualified_name(node)}", path, node)
            yield from filter(None, [member_of(code, holder, word)])


def _descend_all(code: Codebase, starts: Sequence[tuple[Target, Sequence[str]]]) -> Iterator[Target]:
    for start, parts in starts:
        found: Target | None = start
        for part in parts:
            found = found and member_of(code, found, part)
        if found:
            yield found


def _names_in(code: Codebase, holder: Target) -> list[str]:
    if owner := holder.as_class:
        return [name for each in code.project.mro(owner) for name in code.project.own_members(each)]
    below = (
        p[-1] for files in code.module_parts.values() for _, p in files if holder.name.endswith(p[-2:-1])
    )
    return [*code.module(holder.path).top, *below]


def _words_like(code: Codebase, word: str) -> set[str]:
    """Identifiers that start or end as this one does."""
    ends = {word[:4], word[-4:]}
    pattern = re.compile(rf"\b(?:{re.escape(word[:4])}\w*|\w*{re.escape(word[-4:])})\b".encode())
    paths = code.project.paths_mentioning(ends)[:200]
    return {found.decode() for path in paths for found in pattern.findall(code.project.tree.read(path))}
