"""A module's definitions by name, and which of them each may lead to."""

from __future__ import annotations

import ast
import copy
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from demur.proof.semantics.bindings import bound_by
from demur.proof.semantics.top_level import runs_only_as_script

#: Statements by the name that they bind. A method is under `Class.name`, and its class has the rest.
Definitions = dict[str, list[ast.stmt]]


def definitions_of(tree: ast.Module) -> Definitions:
    """The statements that are no definition are under the empty name too."""
    found: Definitions = defaultdict(list)
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
            for method in methods:
                found[f"{node.name}.{method.name}"].append(method)
            # Python calls the special ones without their being named.
            rest = copy.copy(node)
            rest.body = [each for each in node.body if each not in methods or _is_special(each)]
            found[node.name].append(rest)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found[node.name].append(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                found["" if alias.name == "*" else bound_by(alias) or ""].append(single)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and (names := _assigned(node)):
            for each in names:
                found[each].append(node)
        elif not (is_docstring(node) or runs_only_as_script(node)):
            for each in {"", *filter(None, map(bound_by, ast.walk(node)))}:
                found[each].append(node)
    return found


def code_behind(definitions: Definitions, name: str, more: Sequence[ast.stmt] = ()) -> list[ast.stmt]:
    """The definition of a name, with `more` code, and all that they lead to."""
    definitions = defaultdict(list, {**definitions, name: [*definitions[name], *more]})
    return [node for each in sorted(reached_from(definitions, name)) for node in definitions[each]]


def _assigned(node: ast.Assign | ast.AnnAssign) -> list[str]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    names = [each.id for each in targets if isinstance(each, ast.Name)]
    return names if len(names) == len(targets) else []


def _is_special(node: ast.stmt) -> bool:
    return getattr(node, "name", "").endswith("__")


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def named_by_text(node: ast.AST) -> list[str]:
    """The attributes that a call such as `attrgetter("total")` may read."""
    given = node.args if isinstance(node, ast.Call) else []
    return [each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def used_by(definitions: Definitions, name: str) -> Iterator[str]:
    """The globals that a definition names, its class or subclasses, and each method that it may name."""
    yield from name.split(".")[:-1]
    parts = [part for node in definitions[name] for part in ast.walk(node)]
    yield from (part.id for part in parts if isinstance(part, ast.Name))
    yield from _quoted_types(definitions, parts)
    if any(isinstance(node, ast.ClassDef) for node in definitions[name]):
        yield from _heirs(definitions, name)
    attributes = {part.attr for part in parts if isinstance(part, ast.Attribute)}
    attributes |= {each for part in parts if isinstance(part, ast.MatchClass) for each in part.kwd_attrs}
    attributes |= {each for part in parts for each in named_by_text(part)}
    yield from [each for each in definitions if "." in each and each.rpartition(".")[2] in attributes]


def _heirs(definitions: Definitions, name: str) -> list[str]:
    """An instance of one may be passed for the class. A base that is a variable may be an alias of it."""
    names = {name, *(key for key, nodes in definitions.items() for x in nodes if isinstance(x, ast.Assign))}
    return [
        key
        for key, nodes in definitions.items()
        for base in (each for node in nodes if isinstance(node, ast.ClassDef) for each in node.bases)
        if any(getattr(part, "id", None) in names for part in ast.walk(base))
    ]


def _quoted_types(definitions: Definitions, parts: list[ast.AST]) -> Iterator[str]:
    places = [getattr(part, field, None) for part in parts for field in ("annotation", "returns", "slice")]
    places += [part.value for part in parts if isinstance(part, ast.Assign | ast.AnnAssign)]  # an alias
    for node in (each for place in filter(None, places) for each in ast.walk(place)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from (word for word in re.findall(r"\w+", node.value) if definitions.get(word))


def reached_from(definitions: Definitions, *names: str) -> set[str]:
    found = list(names)
    for each in found:
        found += [used for used in dict.fromkeys(used_by(definitions, each)) if used not in found]
    return set(found)
