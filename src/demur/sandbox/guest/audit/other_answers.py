"""Runs inside the sandbox: where several answers are right, whether `post` also accepts wrong ones."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import large_inputs, perturbing, task_run
from .calls import Call, Contract, short

_MOST_INPUTS, _MOST_VALUES, _MOST_ROUNDS = 60, 60, 12
#: What a program that has given up might return.
_IDLE: tuple[object, ...] = (None, 0, -1, 1, "", False, True, [], (), {}, set())
_FAR_OFF = 10**9 + 7
#: `post` says nothing of an input only if it accepts at least this many answers to it, and rejects none.
_FEWEST_FOR_SILENCE = 4


class Doubts(NamedTuple):
    rejected_by_tests: str = ""
    fixed_answer: str = ""
    silent_on: str = ""


def doubts(
    request: dict[str, Any],
    contract: Contract,
    function: Any,
    of_task: list[Call],
    calls: list[Call],
    constants: list[Any],
) -> Doubts:
    result_type = request["result_type"]
    of_task, calls = ([call for call in each if call.ending == "returns"] for each in (of_task, calls))
    values = _typed([*_IDLE, *constants, *(call.value for call in calls)], result_type)[:_MOST_VALUES]
    accepted = [
        list(filter(contract.accepts, _others(call, values, result_type))) for call in of_task[:_MOST_INPUTS]
    ]
    large = _beyond_constants(contract, function, calls, constants)
    silent = (
        call for call in itertools.chain(calls, large) if _is_silent(contract, call, values, result_type)
    )
    return Doubts(
        _rejected_by_tests(request, accepted),
        _fixed_answer(request, contract, of_task, calls, values),
        next((short(call.arguments) for call in silent), ""),
    )


def _typed(values: list[Any], result_type: Any) -> list[Any]:
    distinct = {repr(value): value for value in values}.values()
    return [value for value in distinct if not result_type or perturbing.conforms(value, result_type)]


def _others(call: Call, values: list[Any], result_type: Any) -> Iterator[Call]:
    """Answers to the same input that differ in the result, or in an argument that the call changed."""
    members = [item for each in call.arguments if type(each) in (list, tuple) for item in each[:5]]
    candidates = [*values[: len(_IDLE)], *perturbing.near(call.value), *call.arguments, *members, *values]
    for value in _typed(candidates, result_type):
        if value != call.value and (result_type or type(value) is type(call.value)):
            yield call._replace(value=value)
    yield from call.with_other_finals()


def _rejected_by_tests(request: dict[str, Any], accepted: list[list[Call]]) -> str:
    """Each round gives the tests another answer to every input. One that fails is halved to its cause."""
    for row in itertools.islice(itertools.zip_longest(*accepted), _MOST_ROUNDS):
        answers = [call for call in row if call]
        if not (failed := _failures(request, answers)):
            continue
        while len(answers) > 1:
            halves = answers[: len(answers) // 2], answers[len(answers) // 2 :]
            if not (
                found := next(((half, why) for half in halves if (why := _failures(request, half))), None)
            ):
                break
            answers, failed = found
        return f"If on {short(answers[0].arguments)} the program {answers[0].shown}: {failed[0]}"
    return ""


def _fixed_answer(
    request: dict[str, Any], contract: Contract, of_task: list[Call], calls: list[Call], values: list[Any]
) -> str:
    """An answer that meets `post` on every input, though no test was seen to allow it for the program's."""
    for value in values:
        differing = [call._replace(value=value) for call in calls if call.value != value]
        if differing and all(map(contract.accepts, differing)):
            answers = [call for call in of_task if call.value != value]
            if not (answers and _are_judged(request, contract, answers, values)):
                return f"returns {short(value)}"
    return ""


def _are_judged(request: dict[str, Any], contract: Contract, calls: list[Call], values: list[Any]) -> bool:
    """Whether the tests notice wrong answers to these calls, so that to pass them means something."""
    others = (_others(call, values, request["result_type"]) for call in calls)
    wrong = (next((other for other in each if contract.accepts(other) is False), None) for each in others)
    return bool(_failures(request, [call for call in wrong if call]))


def _failures(request: dict[str, Any], answers: list[Call]) -> list[str]:
    return task_run.run(request, {repr(call.arguments): call for call in answers}).failed


def _beyond_constants(
    contract: Contract, function: Any, calls: list[Call], constants: list[Any]
) -> Iterator[Call]:
    """Calls on inputs just past each large number in the program or the contract."""
    sizes = [each + 1 for each in constants if type(each) is int and each > 8]
    for _, growth in large_inputs.growths(contract, calls) if sizes else ():
        for arguments in filter(None, map(growth, sizes)):
            if contract.admits(arguments, large_inputs.SECONDS):
                call = contract.call(function, arguments, large_inputs.SECONDS)
                if call.ending == "returns":
                    yield call


def _is_silent(contract: Contract, call: Call, values: list[Any], result_type: Any) -> bool:
    far_off = [_FAR_OFF, -_FAR_OFF, [_FAR_OFF, -_FAR_OFF], "\0?"]
    others = list(_others(call, [*far_off, *values], result_type))
    return len(others) >= _FEWEST_FOR_SILENCE and all(
        contract.accepts(o, large_inputs.SECONDS) for o in others
    )
