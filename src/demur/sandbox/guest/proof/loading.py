"""Runs inside the sandbox: sees whether loading a module leaves its globals as their definitions say."""

from __future__ import annotations
import __future__

import ast
import builtins
import importlib.machinery
import json
import math
import string
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import runner

_MODULES = {"builtins": builtins, "math": math, "string": string}


def first_changed(
    request: dict[str, Any], source: str | bytes, load: Callable[[], dict[str, Any]]
) -> str | None:
    """The first of the names that a proof relies on which means something else once `load` has run."""
    before = {name: dict(vars(module)) for name, module in _MODULES.items()}

    def original(path: str) -> Any:
        module, _, name = path.partition(".")
        return before[module][name] if name else _MODULES[module]

    tree, settings = ast.parse(source), _settings()
    codes = compile(tree, request["path"], "exec", dont_inherit=True).co_consts
    expected = {name: original(path) for name, path in request["imported"].items()}
    for index in request["definitions"]:
        _define(tree.body[index], expected)
    found = load()
    for name in request["names"]:
        if name in expected:
            is_kept = name in found and _Comparison(codes, found).same(expected[name], found[name])
        else:
            is_kept = name not in found and getattr(builtins, name, None) is before["builtins"][name]
        if not is_kept:
            return str(name)
    for path in request["members"]:
        module, _, name = path.partition(".")
        is_replaced = sys.modules.get(module) is not _MODULES[module]
        if is_replaced or (name and getattr(_MODULES[module], name, None) is not original(path)):
            return str(path)
    return None if _settings() == settings else "sys"


def _settings() -> tuple[object, ...]:
    """Those of the interpreter's that change what a call does."""
    return sys.get_int_max_str_digits(), sys.gettrace(), sys.getprofile()


def _define(statement: ast.stmt, names: dict[str, Any]) -> None:
    """Run one definition with none of the code around it."""

    def usable(default: ast.expr) -> ast.expr:
        try:
            eval(compile(ast.Expression(default), "<default>", "eval"), names)
        except Exception:  # it needs a global that the proof did not use, so the proof did not use it
            return ast.copy_location(ast.Constant(...), default)
        return default

    if isinstance(statement, ast.FunctionDef):
        statement.args.defaults = [usable(each) for each in statement.args.defaults]
        statement.args.kw_defaults = [each and usable(each) for each in statement.args.kw_defaults]
    flags = __future__.annotations.compiler_flag
    exec(compile(ast.Module([statement], []), "<definition>", "exec", flags, dont_inherit=True), names)


class _Comparison:
    def __init__(self, codes: tuple[Any, ...], namespace: dict[str, Any]) -> None:
        self.codes, self.namespace = codes, namespace

    def same(self, expected: Any, found: Any) -> bool:
        if expected is found or expected is ... or type(expected) is object:
            return True
        if type(expected) is not type(found):
            return False
        match expected:
            case int() | float() | str() | bytes() | range():
                return bool(expected == found)
            case list() | tuple():
                return len(expected) == len(found) and all(map(self.same, expected, found))
            case dict():
                return self.same(list(expected.items()), list(found.items()))
            case set():
                own = {each: each for each in found}
                return expected == found and all(self.same(each, own[each]) for each in expected)
            case types.FunctionType():
                is_written = found.__code__ in self.codes and found.__globals__ is self.namespace
                is_written &= found.__builtins__ is vars(builtins)
                return is_written and self.same(_marks(expected), _marks(found))
            case type():
                return self.same(*[(x.__name__, x.__bases__, sorted(vars(x))) for x in (expected, found)])
        return False


def _marks(function: types.FunctionType) -> tuple[Any, ...]:
    code = function.__code__
    return code.co_name, code.co_firstlineno, function.__defaults__, function.__kwdefaults__


def main(request_file: str, answer_file: str) -> None:
    request = json.loads(Path(request_file).read_bytes())
    path = Path(request["path"]).resolve()
    specification = request["specification"]

    def load() -> dict[str, Any]:
        program = runner.load(path, path.stem)
        return vars(
            program if specification is None else runner.module_from("spec", specification, "spec.py")
        )

    changed = first_changed(request, specification or path.read_bytes(), load)
    for name in {member.partition(".")[0] for member in request["members"]}:
        if importlib.machinery.PathFinder.find_spec(name, [str(runner.root_of(path))]):
            changed = name
    Path(answer_file).write_text(json.dumps({"changed": changed}))
