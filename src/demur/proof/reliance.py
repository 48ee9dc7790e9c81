"""What a proof has taken from a top level that runs other code, for `guest/proof/loading.py` to confirm."""

from __future__ import annotations

import ast
from typing import Any

from demur.proof.semantics.scopes import Module
from demur.proof.semantics.top_level import only_defines
from demur.proof.subject import Claim, Subject


def reliance_of(subject: Subject, claim: Claim) -> list[dict[str, Any]]:
    """A request for the program, and one for the specification, unless it is known only to define names."""
    program, contract, requests = subject.program, claim.contract, []
    clauses: list[ast.AST] = [each.node for each in (*contract.pre, *contract.post, *contract.raises)]
    if len(subject.files) != 1 or _runs_other_code(program):
        names = {claim.name, *_used(program, [*program.definitions(claim.name), *clauses])}
        requests.append(_request(program, names) | {"path": subject.path, "specification": None})
    if claim.scope is not program and _runs_other_code(claim.scope):
        request = _request(claim.scope, _used(claim.scope, clauses))
        requests.append(request | {"path": subject.path, "specification": subject.specification})
    return requests


def _runs_other_code(module: Module) -> bool:
    return not all(map(only_defines, module.loaded))


def _used(module: Module, nodes: list[ast.AST]) -> set[str]:
    return module.reached_from(nodes) & module.relied_on


def _request(module: Module, names: set[str]) -> dict[str, Any]:
    imported = {name: each.name.removeprefix("import ") for name in names if (each := module.imported(name))}
    statements = {each for name in names - set(imported) for each in module.definitions(name)}
    return {
        "names": sorted(names),
        "imported": imported,
        "definitions": [n for n, each in enumerate(module.tree.body) if each in statements],
        "members": sorted(module.members_used),
    }
