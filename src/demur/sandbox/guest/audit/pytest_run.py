"""Runs inside the sandbox: a file of tests under pytest, with an account of each test that did not run."""

from __future__ import annotations

import ast
import inspect
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .calls import new_module, within

if TYPE_CHECKING:
    import pytest

_SECONDS = 10.0
_MODULE, _ENTERED = "tests", "__entered__"
_OPTIONS = "-s --assert=plain --tb=line --noconftest --continue-on-collection-errors -p no:cacheprovider"
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def run(source: str, program: dict[str, Any], name: str) -> tuple[list[str], list[str], dict[str, Any]]:
    """The tests that fail, those that did not run, and the file's names. `name` is what they test."""
    scope, recorder = new_module(_MODULE, program), _Recorder()
    tree = ast.parse(source)
    tests = {node.lineno: node for node in ast.walk(tree) if isinstance(node, _Function) and _is_test(node)}
    waiting = set(tests)
    scope[_ENTERED] = waiting.discard
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{_MODULE}.py")
        file.write_text(source, encoding="utf-8")
        scope["__file__"] = str(file)
        code = compile(_instrumented(tree, name), file, "exec", dont_inherit=True)
        ending, error = within(_SECONDS, lambda: exec(code, scope))
        if ending == "returns" and waiting | _classes(tree):
            ending, error = within(_SECONDS, lambda: _run_pytest(file, recorder))
    if ending == "late":
        recorder.failed.append("the tests do not end, or run out of memory or stack")
    elif ending == "raises":
        recorder.note("the tests", f"{type(error).__name__}: {error}", did_run=_is_verdict(error))
    if not (recorder.failed or recorder.unrun):
        recorder.unrun += (f"{tests[line].name}, on line {line}, is never called" for line in sorted(waiting))
    return recorder.failed, recorder.unrun, scope


def _is_test(node: ast.AST) -> bool:
    return getattr(node, "name", "").lower().startswith("test") or _asserts(node)


def _asserts(node: ast.AST) -> bool:
    return any(
        isinstance(part, ast.Assert) or (isinstance(part, ast.Attribute) and part.attr.startswith("assert"))
        for part in ast.walk(node)
    )


def _classes(tree: ast.Module) -> set[int]:
    """The lines of the classes, which may inherit tests."""
    return {node.lineno for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}


def _is_verdict(error: BaseException) -> bool:
    """Whether an error says something of the program, and not that a test could not be set going."""
    is_skip = type(error).__name__ in ("Skipped", "SkipTest")
    return not is_skip and not isinstance(error, ImportError | SystemExit)


def _instrumented(tree: ast.Module, name: str) -> ast.Module:
    """Each function tells when it is entered, and the checks under `if __name__ == "__main__":` are run."""
    for node in list(ast.walk(tree)):
        if isinstance(node, _Function):
            call = ast.Call(ast.Name(_ENTERED, ast.Load()), [ast.Constant(node.lineno)], [])
            node.body.insert(0, ast.copy_location(ast.Expr(call), node))
        elif (
            isinstance(node, ast.If)
            and "'__main__'" in ast.unparse(node.test)
            and (_asserts(node) or re.search(rf"\b{name}\b", ast.unparse(node)))
        ):
            node.test = ast.copy_location(ast.Constant(True), node)
    return ast.fix_missing_locations(tree)


def _run_pytest(file: Path, recorder: _Recorder) -> None:
    """pytest finds the module already loaded, with the program's names in it."""
    import pytest

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    (settings := file.with_name("pytest.ini")).write_text("[pytest]\n")
    status = pytest.main([*_OPTIONS.split(), "-c", str(settings), str(file)], plugins=[recorder])
    if status == pytest.ExitCode.INTERRUPTED:
        recorder.failed.append("the tests do not end")
    elif status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
        recorder.unrun.append(f"pytest ended with status {int(status)}")


class _Recorder:
    """A pytest plugin."""

    def __init__(self) -> None:
        self.failed: list[str] = []
        self.unrun: list[str] = []

    def note(self, test: str, cause: str, *, did_run: bool) -> None:
        (self.failed if did_run else self.unrun).append(f"{test.partition('::')[2] or test}: {cause}"[:200])

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        # A function of the program may be named like a test.
        items[:] = [item for item in items if item.cls or item.function.__module__ == _MODULE]

    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool:
        """pytest by itself neither awaits a test nor minds one that returns its verdict."""
        wanted = inspect.signature(pyfuncitem.obj).parameters
        result = pyfuncitem.obj(**{key: value for key, value in pyfuncitem.funcargs.items() if key in wanted})
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        assert result is not False, "it returns False"
        return True

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.note(report.nodeid, _last_line(report), did_run=False)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "wasxfail") and report.skipped:
            self.note(report.nodeid, "it is marked as expected to fail", did_run=False)
        elif report.skipped:
            self.note(report.nodeid, "it is skipped", did_run=False)
        elif report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            cause = crash.message.partition("\n")[0] if crash else "it could not be set up"
            is_missing = cause.startswith(("ImportError", "ModuleNotFoundError"))
            self.note(report.nodeid, cause, did_run=report.when == "call" and not is_missing)


def _last_line(report: pytest.CollectReport) -> str:
    return report.longreprtext.strip().rpartition("\n")[2]
