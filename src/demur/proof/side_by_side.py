"""One module that holds a function's old form beside its new one, so that one proof can speak of both."""

from __future__ import annotations

import ast
import copy
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from demur.proof.definitions import (
    Definitions,
    definitions_of,
    is_docstring,
    named_by_text,
    reached_from,
    used_by,
)
from demur.proof.semantics import top_level
from demur.proof.semantics.bindings import bound_by
from demur.proof.semantics.values import Unsupported

#: Ends the name of each old definition that is kept beside the new.
OLD = "__as_it_was"
#: It does nothing, and is outside the subset.
_OUTSIDE = ast.parse("(...,)").body[0]


class Sides(NamedTuple):
    #: The new module, with a renamed copy of the old code that the function used and that may act otherwise.
    module: ast.Module
    #: The function in it. Its body is left for the caller to fill.
    function: ast.FunctionDef
    old: ast.FunctionDef
    new: ast.FunctionDef


def side_by_side(old: ast.Module, new: ast.Module, name: str, others: Sequence[str]) -> Sides:
    """It uses the trees up. Raises `Unsupported` where a copy could not mean what the old code meant."""
    before, after = definitions_of(old), definitions_of(new)
    before |= {each: [] for each in after if each not in before}  # a new method may hide an inherited one
    rebound, still_rebound = _rebound(old), _rebound(new)
    uses = {"{}": top_level.exposed_names(old), "[*{}]": top_level.exposed_rows(old)}
    match before[name], after[name]:
        case [ast.FunctionDef() as was], [ast.FunctionDef() as function]:
            former, latter = copy.copy(was), copy.copy(function)
            function.args = _parameters(was, function)
            was.args, was.returns = function.args, function.returns
            was.body = function.body = [ast.Pass()]
        case _:
            raise Unsupported("other than one plain function on each side")
    if _dump(before[""]) != _dump(after[""]):
        raise Unsupported("a module whose loading has changed")
    # `was` may have types from the new form.
    whole: Definitions = defaultdict(list, {**before, name: [former, was]})
    reached = reached_from(whole, name)
    changed = _changed(before, after, reached)
    # Python calls a special method by its name, so it can have no copy. No path may come to one.
    barred = {
        node: node.body
        for side in (before, after)
        for key, nodes in side.items()
        for node in nodes
        if isinstance(node, ast.FunctionDef) and key != name and key.partition(".")[0] in changed
        if "." in key and key.endswith("__") and node.name not in ("__init__", "__post_init__")
    }
    for node in barred:
        node.body = [_OUTSIDE]
    changed = _changed(before, after, reached := reached_from(whole, name)) if barred else changed
    unseen = _used_unseen(whole, reached, others) - {name}
    _require_unchanged(before, after, unseen)
    if rebound - still_rebound or rebound & {each.rpartition(".")[2] for each in changed}:
        raise Unsupported("a change to what other code may rebind")
    for node, body in barred.items():
        node.body += body
    # A method is reached through its class, which has to stay one class for both sides.
    classes = {each for each in changed if any(isinstance(node, ast.ClassDef) for node in before[each])}
    if classes or any(not before[each] or each.endswith("__") for each in changed):
        raise Unsupported("a change to a class, to another special method or to what a builtin's name means")
    if name in changed:
        raise Unsupported("a default or a type that has changed")
    owners = {node.name: node for node in new.body if isinstance(node, ast.ClassDef)}
    for each in [key for key in before if key in changed]:
        owner, _, short = each.rpartition(".")
        namesakes = [key for key, nodes in before.items() if nodes and key.endswith(f".{short}")]
        if len(before[each]) != 1 or (owner and (owner not in owners or namesakes != [each])):
            raise Unsupported(f"`{each}`, which has other than one definition")
        renamed = _Renaming(changed, owner).visit(copy.deepcopy(before[each][0]))
        match renamed:
            case ast.FunctionDef():
                renamed.name += OLD
            case ast.Import([alias]) | ast.ImportFrom(_, [alias]) if "." not in alias.name:
                alias.asname = short + OLD
            case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()):
                pass
            case _:
                raise Unsupported(f"a change to `{each}`, which is no plain definition")
        (owners[owner] if owner else new).body.append(renamed)
    variables = {x for x in reached for node in before[x] if isinstance(node, ast.Assign | ast.AnnAssign)}
    new.body += _handing_out(uses, variables, changed)
    _Renaming(changed, name.rpartition(".")[0]).visit(former := copy.deepcopy(former))
    for form in (former, latter):
        form.body = [each for each in form.body if not is_docstring(each)]
    return Sides(new, function, former, latter)


def _require_unchanged(before: Definitions, after: Definitions, unseen: set[str]) -> None:
    if unseen & _changed(before, after, reached_from(before, *unseen)):
        raise Unsupported("a change to what another file or `attrgetter` may use")


def _handing_out(uses: dict[str, dict[str, int]], variables: set[str], changed: set[str]) -> list[ast.stmt]:
    """Old code that has no copy may have changed a container. This shows that, and is never called."""
    parts = [
        use.format(each + OLD * (each in changed))
        for use, names in uses.items()
        for each in sorted(variables & {*names})
    ]
    return ast.parse(f"def {OLD}(): return [{', '.join(parts)}]").body if parts else []


def _rebound(tree: ast.Module) -> set[str]:
    """The globals and attributes that may not be what their definitions say. "*" stands for all."""
    found = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    defined = {each for each in definitions_of(tree) if each}
    found |= {*top_level.assigned_attributes(tree, defined), *top_level.set_on_classes(tree)}
    found |= defined & {*top_level.opened_names(tree)}
    return found | ({"*"} if top_level.reflection(tree, tree.body) else set())


def _used_unseen(definitions: Definitions, reached: set[str], others: Sequence[str]) -> set[str]:
    """What may be used by code that cannot be pointed at a copy."""
    words = {word for text in others for word in re.findall(r"\w+", text)}
    code = (node for each in reached for node in definitions[each])
    takes_any = "attrgetter" in words or any("attrgetter" in ast.dump(node) for node in code)
    return {
        key
        for key, nodes in definitions.items()
        if not key.endswith("__") and not any(isinstance(x, ast.Import | ast.ImportFrom) for x in nodes)
        if (key.rpartition(".")[2] in words and (nodes or "." in key)) or (takes_any and "." in key)
    }


def _changed(before: Definitions, after: Definitions, reached: set[str]) -> set[str]:
    """Those that may not act as they did."""
    changed = {each for each in reached if _dump(before[each]) != _dump(after[each])}
    while more := {each for each in reached - changed if changed & set(used_by(before, each))}:
        changed |= more
    return changed


def _parameters(old: ast.FunctionDef, new: ast.FunctionDef) -> ast.arguments:
    """Callers went by the old types."""

    def heading(function: ast.FunctionDef) -> list[object]:
        given = function.args
        groups = (given.posonlyargs, given.args, given.kwonlyargs, [given.vararg], [given.kwarg])
        others = (*given.defaults, *given.kw_defaults, *function.decorator_list)
        return [*([x and x.arg for x in group] for group in groups), *(x and ast.dump(x) for x in others)]

    if heading(old) != heading(new):
        raise Unsupported("parameters or decorators that have changed")
    found = copy.deepcopy(old.args)
    for one, other in zip(ast.iter_child_nodes(found), ast.iter_child_nodes(new.args), strict=True):
        if isinstance(one, ast.arg) and isinstance(other, ast.arg):
            one.annotation = one.annotation or other.annotation
    return found


def _dump(nodes: Sequence[ast.stmt]) -> list[str]:
    copies = copy.deepcopy(list(nodes))
    for part in (part for node in copies for part in ast.walk(node)):
        if isinstance(part, ast.FunctionDef | ast.ClassDef):
            part.body = [each for each in part.body if not is_docstring(each)]
    return list(map(ast.dump, copies))


class _Renaming(ast.NodeTransformer):
    def __init__(self, changed: set[str], owner: str) -> None:
        self._changed, self._owner, self._depth = changed, owner, 0
        self._methods = {each.rpartition(".")[2] for each in changed if "." in each}

    def visit(self, node: ast.AST) -> ast.AST:
        if self._depth > 1 and (bound_by(node) or getattr(node, "arg", None)) in self._changed:
            raise Unsupported("a local that has the name of a changed global")
        if isinstance(node, ast.Global):
            raise Unsupported("`global`")
        if self._methods & {*named_by_text(node)} or (self._methods and isinstance(node, ast.MatchClass)):
            raise Unsupported("a text or a pattern that may name a method that has changed")
        if isinstance(node, ast.Name) and node.id in self._changed:
            node.id += OLD
        if isinstance(node, ast.Attribute) and node.attr in self._methods:
            is_own = ast.unparse(node.value) == "self" and f"{self._owner}.{node.attr}" in self._changed
            if not is_own:
                raise Unsupported(f"`{node.attr}`, which may be a method that has changed")
            node.attr += OLD
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        return node
