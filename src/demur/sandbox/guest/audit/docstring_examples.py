"""Runs inside the sandbox: the `>>>` examples in a file's docstrings, against the answers that they give."""

from __future__ import annotations

import ast
import contextlib
import doctest
import io
import traceback
from collections.abc import Iterator
from functools import partial
from typing import Any

from .calls import PATIENT, within


def run(source: str, where: str, names: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The examples that fail, and those that did not run."""
    failed: list[str] = []
    unrun: list[str] = []
    for docstring in _docstrings(source):
        examples, scope = _examples(source, docstring), dict(names)
        if not examples:
            unrun.append(f"{where}, line {docstring.lineno}: the `>>>` examples there cannot be read")
        for example in examples:
            shown = f">>> {example.source.strip()}"[:100]
            if example.options.get(doctest.SKIP):
                unrun.append(f"{shown}: it is skipped")
                continue
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                ending, value = within(PATIENT, partial(_evaluate, example.source, scope))
            if ending == "late":
                failed.append(f"{shown}: it does not end, or runs out of memory or stack")
            elif ending == "raises":
                error = traceback.format_exception_only(value)[-1].strip()
                if not _expects(example, value):
                    is_unreadable = isinstance(value, SyntaxError | NameError | ImportError)
                    (unrun if is_unreadable else failed).append(f"{shown}: {error}"[:200])
            elif not _agrees(example, value, printed.getvalue()):
                got = printed.getvalue().strip() or repr(value)
                failed.append(f"{shown} gives {got[:60]}, not {example.want.strip()[:60] or True}")
    return failed, unrun


def _docstrings(source: str) -> Iterator[ast.Constant]:
    """Every text that stands as a statement and holds an example."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Expr(ast.Constant(str(text)) as docstring):
                if any(line.lstrip().startswith(">>>") for line in text.splitlines()):
                    yield docstring


def _examples(source: str, docstring: ast.Constant) -> list[doctest.Example]:
    """A docstring whose escapes break the lines of its examples is read as it is written."""
    written = (ast.get_source_segment(source, docstring) or "")[3:-3]
    for text in (str(docstring.value), written):
        with contextlib.suppress(ValueError):
            return doctest.DocTestParser().get_examples(text)
    return []


def _evaluate(source: str, scope: dict[str, Any]) -> Any:
    match ast.parse(source).body:
        case [ast.Expr()]:
            return eval(source, scope)
    exec(source, scope)
    return None


def _expects(example: doctest.Example, error: BaseException) -> bool:
    expected = (example.exc_msg or "").partition(":")[0].strip()
    return expected.rpartition(".")[2] == type(error).__name__


def _agrees(example: doctest.Example, value: Any, printed: str) -> bool:
    """As doctest has it, or else by value: `"a"` is `'a'`, and `>>> f(1) == 2` needs no answer."""
    if not example.want:
        statement = next(iter(ast.parse(example.source).body), None)
        return not (
            value is False and isinstance(getattr(statement, "value", None), ast.Compare | ast.BoolOp)
        )
    got = printed + ("" if value is None else f"{value!r}\n")
    flags = sum(flag for flag, is_on in example.options.items() if is_on)
    lines = example.want.splitlines(keepends=True)
    # Prose or a clause may follow the answer with no blank line between.
    for count in range(len(lines), 0, -1):
        want = "".join(lines[:count])
        if doctest.OutputChecker().check_output(want, got, flags):
            return True
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            return bool(ast.literal_eval(want.strip()) == value)
    return False
