"""Decode, parse and compile Python of any supported version, without running it."""

from __future__ import annotations

import ast
import contextlib
import re
import warnings
from collections.abc import Iterable

from demur.core.patterns import lazy_pattern
from demur.core.text import python_encoding
from demur.syntax import downlevel
from demur.syntax.problem import Comment, Problem

_STRING_OR_COMMENT = lazy_pattern(
    r"""'''(?:[^\\']++|\\.|'(?!''))*'''|\"\"\"(?:[^\\"]++|\\.|"(?!""))*\"\"\""""
    r"""|'(?:[^\\'\n]+|\\.)*+'|"(?:[^\\"\n]+|\\.)*+"|(#[^\n]*)""",
    re.DOTALL,
)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_NOTHING_LAZY_IN: dict[type[ast.AST], str] = {
    ast.FunctionDef: "functions",
    ast.AsyncFunctionDef: "functions",
    ast.ClassDef: "classes",
    ast.Try: "try/except blocks",
    ast.TryStar: "try/except blocks",
}


def decode(data: bytes) -> tuple[str, Problem | None]:
    try:
        return data.decode(python_encoding(data)), None
    except (SyntaxError, UnicodeError, LookupError):
        text = data.decode(errors="replace")
        line = text.count("\n", 0, max(0, text.find("\ufffd"))) + 1
        return text, Problem("invalid", "it is not UTF-8 and declares no encoding that fits", line)


def parse(text: str) -> tuple[ast.Module | None, Problem | None]:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text), None
        except ValueError as error:
            return None, Problem("invalid", str(error))
        except SyntaxError as error:
            first_error = error
        try:
            return _parse_newer(text), None
        except SyntaxError as error:
            # On the same line, the interpreter's message is about the code as it was written.
            return None, _invalid(first_error if error.lineno == first_error.lineno else error)


def compile_problem(text: str) -> Problem | None:
    """What only the compiler sees, such as a `return` outside a function."""
    with warnings.catch_warnings(action="ignore"):
        with contextlib.suppress(SyntaxError):
            compile(text, "<change>", "exec", dont_inherit=True)
            return None
        parsed, problem = parse(text)  # it may be for a newer Python than this one
        if parsed is None:
            return problem
        try:
            compile(parsed, "<change>", "exec", dont_inherit=True)
        except SyntaxError as error:
            # The limit on nested blocks differs between versions.
            return None if "statically nested" in error.msg else _invalid(error)
    return _misplaced_lazy_import(parsed.body)


def _misplaced_lazy_import(statements: Iterable[ast.AST], inside: str = "") -> Problem | None:
    """The first lazy import that Python 3.15 refuses. An older compiler takes it for a plain one."""
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom) and getattr(node, "is_lazy", False):
            if inside:
                return Problem("invalid", f"lazy import not allowed inside {inside}", node.lineno)
            if node.names[0].name == "*" or getattr(node, "module", "") == "__future__":
                return Problem("invalid", "this kind of import cannot be lazy", node.lineno)
        below = (part for field in _BLOCKS for part in getattr(node, field, ()))
        if problem := _misplaced_lazy_import(below, _NOTHING_LAZY_IN.get(type(node), inside)):
            return problem
    return None


def comments(text: str) -> list[Comment]:
    found = []
    line, counted = 1, 0
    for match in _STRING_OR_COMMENT.finditer(text):
        if match[1]:
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            found.append(Comment(match[1], line, line))
    return found


def _invalid(error: SyntaxError) -> Problem:
    return Problem("invalid", error.msg, error.lineno or None)


def _parse_newer(text: str) -> ast.Module:
    respelt = downlevel.respell(text)
    dropped: downlevel.Dropped = {}
    try:
        parsed = ast.parse(respelt.text)
    except SyntaxError:
        text, dropped = downlevel.drop_marks(respelt.text)
        parsed = ast.parse(text)
    _Restore(respelt.type_params, dropped).visit(parsed)
    return parsed


class _Restore(ast.NodeTransformer):
    """Turn the stand-ins of `downlevel` into the nodes that they stand for."""

    def __init__(self, type_params: dict[int, str], dropped: downlevel.Dropped) -> None:
        self.type_params, self.dropped = type_params, dropped

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        vars(node)["is_lazy"] = (node.lineno, node.col_offset) in self.dropped
        return node

    visit_ImportFrom = visit_Import

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> ast.AST:
        # Only noted, since an older compiler would refuse the true node.
        vars(node)["unpacks"] = self.dropped.get((node.lineno, node.col_offset))
        return self.generic_visit(node)

    visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not (isinstance(node.func, ast.Name) and node.func.id == downlevel.TEMPLATE):
            return node
        pieces: list[ast.expr] = []
        for part in node.args:
            if not (isinstance(part, ast.Constant) and isinstance(part.value, str)):
                pieces.append(ast.copy_location(ast.FormattedValue(part, -1, None), part))
            elif pieces and isinstance(last := pieces[-1], ast.Constant) and isinstance(last.value, str):
                last.value += part.value
            else:
                pieces.append(part)
        return ast.copy_location(ast.JoinedStr(pieces), node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> ast.AST:
        if params := self.type_params.get(node.lineno):
            listed = ast.parse(params, mode="eval").body
            assert isinstance(listed, ast.List)
            node.decorator_list += ast.increment_lineno(listed, node.lineno - 1).elts
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef
