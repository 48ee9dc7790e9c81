"""Runs inside the sandbox: what the program, its mutants and the contract do on real inputs."""

from __future__ import annotations

import contextlib
import json
import os
import resource
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import large_inputs, other_answers, perturbing, task_run
from .calls import (
    BRIEF,
    PATIENT,
    TRIES,
    Call,
    Contract,
    interrupt,
    namespace,
    short,
    within,
)

_MEMORY_BYTES, _SECONDS_IN_ALL = 2**30, 50
_MADE_UP, _MOST_LATE = 60, 3


def _perturbed(call: Call, others: list[Call], result_type: Any) -> Iterator[Call]:
    values = [*perturbing.near(call.value), *(other.value for other in others)]
    for value in {repr(value): value for value in values}.values():
        if value != call.value and (not result_type or perturbing.conforms(value, result_type)):
            yield call._replace(value=value)
    yield from call.with_other_finals()


def _outputs(contract: Contract, calls: list[Call], result_type: Any) -> dict[str, Any]:
    returned = [call for call in calls if call.ending == "returns"]
    tried, accepted = 0, []
    for number, call in enumerate(returned):
        for wrong in _perturbed(call, returned[max(0, number - 3) : number], result_type):
            if (verdict := contract.accepts(wrong)) is None:
                break
            tried += 1
            accepted += [(call, wrong)] * verdict
    first = min(accepted, key=lambda pair: len(pair[0].shown + pair[1].shown), default=None)
    return {
        "perturbed": tried,
        "accepted": len(accepted),
        "wrong_answer": first and [short(first[0].arguments), first[0].shown, first[1].shown],
    }


def _mutant(source: str, contract: Contract, calls: list[Call]) -> list[str]:
    """It is the "same", "broken" by the contract, or "different" within it, and an input that shows so."""
    ending, program = within(PATIENT, lambda: namespace(source, "mutant"))
    if ending != "returns":
        return ["broken", ""]
    fate, late = ["same", ""], 0
    for original in calls:
        call = contract.call(program.get(contract.written["name"]), original.arguments)
        late += call.ending == "late"
        if late > _MOST_LATE:
            break
        if call.ending != "late" and call.answer != original.answer:
            story = f"On {short(call.arguments)} it {call.shown}, and the program {original.shown}."
            verdict = contract.accepts(call)
            if verdict is False:
                return ["broken", story]
            fate = ["different", story] if verdict and fate[0] == "same" else fate
    return fate


def _trusted(written: dict[str, Any], scope: dict[str, Any], constants: list[Any]) -> list[Any]:
    """On how many inputs it was tried, and one on which it is false."""
    contract, tried = Contract(written, scope), 0
    function = scope[written["name"]] if written["is_helper"] else lambda *_, **__: None
    for arguments in contract.made_up(constants, TRIES):
        tried += 1
        call = contract.call(function, arguments)
        if contract.accepts(call) is False or call.final != arguments:  # the prover takes it to be pure
            return [tried, short(arguments)]
    return [tried, ""]


def observe(request: dict[str, Any]) -> dict[str, Any]:
    task = task_run.run(request)
    given = task.inputs
    program = namespace(request["program"], "program")
    specification = namespace(request["specification"], "spec")
    contract, function = Contract(request["claim"], specification), program[request["claim"]["name"]]
    kinds, constants = request["claim"]["types"], [eval(text) for text in request["constants"]]
    typed = [each for each in given if kinds is None or all(map(perturbing.conforms, each, kinds))]
    admitted = [each for each in typed if contract.admits(each, PATIENT) is not False]
    of_task = [contract.call(function, each, PATIENT) for each in admitted]
    further = [*admitted[:_MADE_UP], *contract.made_up(constants, _MADE_UP)]
    calls = [call for each in further if (call := contract.call(function, each)).ending != "late"]
    refused = next((c for c in (*of_task, *calls) if contract.accepts(c, BRIEF * 5) is False), None)
    lemmas = namespace(request["definitions"], "proof", program | specification)
    overflows = [call.arguments for call in of_task if call.overflows]
    if request["is_recursive"] and not overflows:
        bounded = Contract(request["claim"] | {"pre": request["domain"]}, specification)
        overflows += large_inputs.overflowing(bounded, function, calls, constants)
    doubts = other_answers.Doubts()
    if not request["one_answer"] and not task.failed:
        doubts = other_answers.doubts(request, contract, function, of_task, calls, constants)
    return {
        "overflows": list(map(short, overflows)),
        **doubts._asdict(),
        "failed_tests": task.failed,
        "unrun_tests": task.unrun,
        "task_inputs": len(given),
        "mistyped": [short(each) for each in given if not any(each is other for other in typed)],
        "excluded": [short(each) for each in typed if not any(each is other for other in admitted)],
        "unfinished": [short(call.arguments) for call in of_task if call.ending == "late"],
        "refused": refused and f"On {short(refused.arguments)} the program {refused.shown}.",
        "calls": [[repr(call.arguments), call.ending, _literal(call), repr(call.final)] for call in calls],
        "mutants": [_mutant(source, contract, calls) for source in request["mutants"]],
        "trusted": {each["name"]: _trusted(each, lemmas, constants) for each in request["trusted"]},
        **_outputs(contract, calls, request["result_type"]),
    }


def _literal(call: Call) -> str:
    ending, text = within(PATIENT, lambda: repr(call.value))
    return type(call.value).__name__ if call.ending == "raises" else text if ending == "returns" else ""


def main(request_file: str, answer_file: str) -> None:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS_IN_ALL, _SECONDS_IN_ALL))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, interrupt)
    with Path(os.devnull).open("w", encoding="utf-8", errors="replace") as sys.stdout:
        observed = observe(json.loads(Path(request_file).read_bytes()))
    Path(answer_file).write_text(json.dumps(observed))
