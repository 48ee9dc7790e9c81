"""Runs inside the sandbox: the task's tests and docstring examples, with a record of the calls they make."""

from __future__ import annotations

import copy
import functools
import inspect
import random
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from . import docstring_examples, pytest_run
from .calls import Call, namespace

_MOST_INPUTS = 2000


class TaskRun(NamedTuple):
    inputs: list[tuple[Any, ...]]
    failed: list[str]
    unrun: list[str]


def run(request: dict[str, Any], answers: Mapping[str, Call] = {}) -> TaskRun:
    """`answers` stand in for the program's, by the `repr` of the arguments."""
    program = namespace(request["program"], Path(request["path"]).stem)
    name = request["claim"]["name"]
    function, found = program[name], [eval(text, {}) for text in request["examples"]]

    @functools.wraps(function)
    def recording(*positional: Any, **keywords: Any) -> Any:
        bound = inspect.signature(function).bind(*positional, **keywords)
        bound.apply_defaults()
        arguments = tuple(bound.arguments.values())
        found.append(copy.deepcopy(arguments))
        if answers and (answer := answers.get(repr(arguments))):
            return _given(answer, arguments)
        program[name] = function  # the program's own calls of it are not the task's
        try:
            return function(*positional, **keywords)
        finally:
            program[name] = recording

    program[name] = recording
    random.seed(0)
    limit = sys.getrecursionlimit()
    failed, unrun, scope = pytest_run.run(request["tests"], program, name)
    sys.setrecursionlimit(limit)  # a test may have raised it, which a user of the program does not
    for where, source in request["documented"].items():
        wrong, skipped = docstring_examples.run(source, where, scope | program)
        failed, unrun = failed + wrong, unrun + skipped
    inputs = list({repr(arguments): arguments for arguments in found}.values())
    return TaskRun(inputs[:_MOST_INPUTS], failed, unrun)


def _given(answer: Call, arguments: tuple[Any, ...]) -> Any:
    """Leave the arguments as the answer has them, and return its value."""
    for argument, final in zip(arguments, copy.deepcopy(answer.final), strict=True):
        if isinstance(argument, list):
            argument[:] = final
        elif isinstance(argument, set | dict):
            argument.clear()
            argument.update(final)
    return copy.deepcopy(answer.value)
