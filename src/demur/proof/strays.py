"""Clauses where no contract is read: in a comment, or in any string but a function's docstring."""

from __future__ import annotations

import ast
import io
import tokenize
from collections.abc import Iterator

from demur.proof.clause_lines import has_stray_clause, may_excuse
from demur.proof.contracts import Unread

Definition = ast.FunctionDef | ast.AsyncFunctionDef


def stray_clauses(text: str, tree: ast.Module) -> dict[Definition | None, list[Unread]]:
    """By the function that they stand in or just above, if any."""
    functions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
    lines, found = text.split("\n"), dict[Definition | None, list[Unread]]()
    for line, stray in sorted([*_comments(text), *_strings(tree, functions)]):
        if has_stray_clause(stray):
            below = next((n for n in range(line, len(lines) + 1) if not _leads_up(lines[n - 1])), line)
            around = [each for each in functions if each.lineno <= below <= (each.end_lineno or 0)]
            unread = Unread(line, stray.strip(), may_excuse(stray))
            found.setdefault(around[-1] if around else None, []).append(unread)
    return found


def _leads_up(line: str) -> bool:
    return line.lstrip().startswith(("#", "@"))


def _comments(text: str) -> Iterator[tuple[int, str]]:
    if "#" in text:
        tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
        yield from ((each.start[0], each.string) for each in tokens if each.type == tokenize.COMMENT)


def _strings(tree: ast.Module, functions: list[Definition]) -> Iterator[tuple[int, str]]:
    docstrings = {each.body[0] for each in functions if ast.get_docstring(each, clean=False)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and node not in docstrings and not isinstance(node.value, ast.Call):
            for part in ast.walk(node):
                if isinstance(part, ast.Constant) and isinstance(part.value, str):
                    yield from _clause_candidates(part.value.split("\n"), part.lineno)


def _clause_candidates(lines: list[str], first: int) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines):
        is_block = line.rstrip().endswith(":")
        yield first + number, " ".join(each.strip() for each in lines[number : number + 1 + is_block])
