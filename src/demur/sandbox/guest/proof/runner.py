"""Runs inside the sandbox: calls the real function on inputs, and judges each call by the contract."""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import importlib
import json
import os
import signal
import sys
import time
import types
from pathlib import Path
from typing import Any

from ..inputs import literals
from ..inputs.arguments import ArgumentGenerator, smallest_arguments
from . import steering

_MEMORY_BYTES, _SECONDS_IN_ALL = 2**30, 10
_SECONDS_FOR_GIVEN, _SECONDS_FOR_MADE, _SECONDS_TO_SHRINK = 3.0, 0.05, 0.7
_SECONDS_TO_STEER = 1.0


class _Undecided(BaseException):
    pass


class Judge:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request, self.late = request, False
        program = load(Path(request["path"]).resolve(), "subject_of_proof")
        self.program, self.function = program, getattr(program, request["function"])
        specification = request["specification"]
        self.scope = vars(
            program if specification is None else module_from("specification", specification, "spec.py")
        )
        self.pre, self.post = (
            [compile(text, "<contract>", "eval") for text in request[k]] for k in ("pre", "post")
        )
        self.raises: tuple[Any, ...] = ()
        #: A docstring may list an exception that its module never imports.
        self.raises_by_name = set()
        for text in request["raises"]:
            try:
                self.raises += (eval(text, {**vars(program), **self.scope}) or (),)
            except NameError:
                self.raises_by_name.add(text.rpartition(".")[2])

    def watched(self, watch: steering.Watch) -> None:
        """From now on, run a copy of the program and of the contract that `watch` sees into."""
        names = {**vars(self.program), steering.HOOK: watch.note}
        path = self.request["path"]
        exec(compile(watch.visit(ast.parse(Path(path).read_bytes())), path, "exec", dont_inherit=True), names)
        self.function, self.scope = names[self.request["function"]], {**self.scope, steering.HOOK: watch.note}
        self.pre, self.post = (
            [compile(watch.visit(ast.parse(text, mode="eval")), "<contract>", "eval") for text in texts]
            for texts in (self.request["pre"], self.request["post"])
        )

    def _interrupt(self, *_: object) -> None:
        self.late = True
        raise _Undecided

    def judge(self, arguments: tuple[Any, ...], seconds: float) -> tuple[str, str]:
        """rejected, passed, failed or undecided, and what happened."""
        self.late = False
        signal.signal(signal.SIGVTALRM, self._interrupt)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.01)
            try:
                outcome = self._judge(copy.deepcopy(arguments))
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except (_Undecided, MemoryError, RecursionError):
            return "undecided", ""
        return ("undecided", "") if self.late else outcome

    def _judge(self, arguments: tuple[Any, ...]) -> tuple[str, str]:
        names = dict(zip(self.request["parameters"], arguments, strict=True))
        old = types.SimpleNamespace(**copy.deepcopy(names))
        if any(self._fault(code, names) is not None for code in self.pre):
            return "rejected", ""
        keywords = {name: names[name] for name in self.request["keywords"]}
        try:
            result = self.function(*arguments[: len(arguments) - len(keywords)], **keywords)
        except BaseException as error:
            _unless_exhausted(error)
            if isinstance(error, self.raises) or self.raises_by_name & {
                x.__name__ for x in type(error).__mro__
            }:
                return "passed", f"raises {type(error).__name__}"
            return "failed", f"raises {_described(error)}, which `raises` does not list"
        shown = _short(result)
        names = {"_": result, **names, "__return__": result, "__old__": old}
        for text, code in zip(self.request["post"], self.post, strict=True):
            if (fault := self._fault(code, names)) is not None:
                return "failed", f"returns {shown}, and `post: {text}` {fault}"
        return "passed", f"returns {shown}"

    def _fault(self, code: types.CodeType, names: dict[str, Any]) -> str | None:
        try:
            return None if eval(code, {**self.scope, **names}) else "is false"
        except NameError:  # a slip in the contract says nothing about the function
            raise _Undecided from None
        except Exception as error:
            _unless_exhausted(error)
            return f"raises {_described(error)}"

    def shrink(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        deadline = time.process_time() + _SECONDS_TO_SHRINK
        return smallest_arguments(
            arguments,
            self.request["types"],
            lambda tried: self.judge(tried, _SECONDS_FOR_MADE)[0] == "failed",
            lambda: time.process_time() > deadline,
        )


def root_of(path: Path) -> Path:
    """The folder from which a file is imported."""
    packages = [folder for folder in path.parents if (folder / "__init__.py").exists()]
    return packages[-1].parent if packages else path.parent


def load(path: Path, name: str) -> types.ModuleType:
    """Afresh. `name` is for a file that is in no package."""
    root = root_of(path)
    sys.path[:0] = [folder for folder in (str(root), str(Path.cwd())) if folder not in sys.path]
    if root == path.parent:
        return module_from(name, path.read_bytes(), str(path))
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    sys.modules.pop(name, None)
    return importlib.import_module(name)


def module_from(name: str, source: str | bytes, path: str) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = path
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _unless_exhausted(error: BaseException) -> None:
    if isinstance(error, _Undecided | MemoryError | RecursionError):
        raise error
    too_large = ("index-sized", "is too long", "too many digits in integer", "C ssize_t", "should not exceed")
    if isinstance(error, OverflowError) and any(words in str(error) for words in too_large):
        raise MemoryError


def _short(value: Any) -> str:
    text = (
        literals.written(value)
        if not isinstance(value, str | list) or len(value) < 10_000
        else "a long value"
    )
    return text if len(text) < 120 else text[:117] + "..."


def _described(error: BaseException) -> str:
    with contextlib.suppress(ValueError):
        if message := str(error):
            return f"{type(error).__name__} ({message[:80]})"
    return type(error).__name__


def search(request: dict[str, Any], report: Any) -> None:
    judge = Judge(request)
    report(loaded=True)
    maker = ArgumentGenerator([eval(text) for text in request["constants"]], request["seed"])
    deadline, given = time.process_time() + request["seconds"], request["given"]
    slow, has_witness = 0, False
    for number in range(len(given) + request["tries"]):
        if number < len(given):
            arguments = eval(given[number], {})
        elif time.process_time() > deadline:
            break
        else:
            maker.is_wild = request["wild"] and slow < 8 and number % 3 > 0
            arguments = maker.arguments(request["types"], 1 + number % 7)
        status, what = judge.judge(
            arguments, _SECONDS_FOR_GIVEN if number < len(given) else _SECONDS_FOR_MADE
        )
        slow += judge.late
        if number < len(given):
            report(given=[given[number], status, what])
        if status == "passed" and not has_witness:
            has_witness = True
            report(witness=literals.written_arguments(arguments))
        if status == "failed" and request["stops"] and _replays(request, arguments, report):
            if request["shrinks"]:
                _replays(request, judge.shrink(arguments), report)
            return
    if request["steers"]:
        _steer(request, judge, maker, report)


def _steer(request: dict[str, Any], judge: Judge, maker: ArgumentGenerator, report: Any) -> None:
    watch, guide, found = steering.Watch(), Judge(request), dict[str, Any]()
    guide.watched(watch)

    def gaps_of(chosen: Judge, deadline: float, arguments: tuple[Any, ...]) -> steering.Gaps:
        if "failure" in found or time.process_time() > deadline:
            raise _Undecided
        watch.gaps = {}
        status = chosen.judge(arguments, 4 * _SECONDS_FOR_MADE)[0]
        if status == "passed" and not found and judge.judge(arguments, 1)[0] == "passed":
            found["witness"] = arguments
            report(witness=literals.written_arguments(arguments))
        if status == "failed" and _replays(request, arguments, report):
            found["failure"] = arguments
            _replays(request, judge.shrink(arguments), report)
        return watch.gaps

    def search_with(chosen: Judge) -> steering.Steering:
        deadline = time.process_time() + _SECONDS_TO_STEER
        return steering.Steering(request["types"], functools.partial(gaps_of, chosen, deadline))

    starts = []
    for number in range(30):
        maker.is_wild = number % 3 == 2
        starts.append(maker.arguments(request["types"], 2 + number % 4))
    with contextlib.suppress(_Undecided):
        search_with(guide).run(starts)
    with contextlib.suppress(_Undecided):
        search_with(judge).sweep(found.get("witness", starts[0]))


def _replays(request: dict[str, Any], arguments: tuple[Any, ...], report: Any) -> bool:
    """A counterexample has to fail as it is written, and as the first call after the module is loaded."""
    text = literals.written_arguments(arguments)
    status, what = Judge(request).judge(eval(text, {}), _SECONDS_FOR_GIVEN)
    if status == "failed":
        report(failure=[text, what])
    return status == "failed"


def main(request_file: str, answer_file: str) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS_IN_ALL, _SECONDS_IN_ALL))
    request = json.loads(Path(request_file).read_bytes())
    with (
        Path(answer_file).open("w") as answers,
        Path(os.devnull).open("w", encoding="utf-8", errors="replace") as sys.stdout,
    ):
        search(request, lambda **found: print(json.dumps(found), file=answers, flush=True))
