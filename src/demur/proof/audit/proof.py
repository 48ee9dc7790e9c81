"""Does the proof hold, of the program that is delivered, on nothing but what is declared?"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator

from demur.core.errors import install_command
from demur.core.text import counted
from demur.proof.audit.case import Case
from demur.proof.audit.likeness import outline
from demur.proof.audit.observations import trusted_in
from demur.proof.contracts import RESULT
from demur.proof.findings import Check, Finding, Stage
from demur.proof.subject import digest_of
from demur.proof.theory import Addition

#: The name under which a package declares that its operators have other meanings than Python's.
OPERATORS = "operators"
_MOST_SHOWN = 5


def replay(case: Case) -> Check:
    result, check = case.result, Check("replay", f"{case.result.status} from nothing")
    if result.status != "proved":
        stage: Stage = "proof" if result.status == "unknown" else "program"
        remedies = {
            "refuted": "Mend the program, or the contract if that is what is wrong.",
            "unsupported": "Keep to the subset that `demur prove` models.",
            "unknown": "Close the open obligation.",
        }
        stage = "specification" if "`pre`" in result.reason and not result.obligation else stage
        check.findings.append(
            case.fail(stage, f"The claim is {result.status}.", remedies[result.status], result.reason)
        )
    return check


def program(case: Case) -> Check:
    subject, delivered = case.package.subject, case.package.task.delivered
    check = Check("program", f"sha256 {subject.digest[:16]}")
    if delivered and (digest := digest_of(delivered[1])) != subject.digest:
        message = f"The program that was proved is not {delivered[0]}, whose sha256 is {digest[:16]}."
        check.findings.append(case.fail("program", message, "Prove the program that is delivered."))
    if failed := case.seen.failed_tests:
        message = "The program fails the task's tests or examples."
        remedy = "Mend the program, and the specification that allowed this."
        check.findings.append(case.fail("program", message, remedy, *failed[:_MOST_SHOWN]))
    others = [f"{name}: only one file of tests is run" for name in case.package.task.other_tests]
    if unrun := [*case.seen.unrun_tests, *others]:
        message, remedy = (
            "Some of the task's tests or examples did not run.",
            "Make them run, or remove them.",
        )
        check.findings.append(case.concern("program", message, remedy, *unrun[:_MOST_SHOWN]))
    return check


def stack(case: Case) -> Check:
    if case.seen.overflows:
        message = "The call raises RecursionError on an input that the task allows."
        remedy = "Use a loop, or a recursion that stays shallow."
        finding = case.fail("program", message, remedy, *case.seen.overflows[:_MOST_SHOWN])
        return Check("stack", "overflows", [finding])
    if case.is_recursive:
        return Check(
            "stack", "no overflow was seen within the domain's bounds; where it has none, that is assumed"
        )
    return Check("stack", "the program does not recurse")


def termination(case: Case) -> Check:
    if case.result.terminates == "proved":
        return Check("termination", "proved")
    if case.seen.unfinished:
        message = "The call does not end on an input of the task, where the proof says nothing."
        finding = case.fail("program", message, "Make it end.", *case.seen.unfinished[:3])
    else:
        message = "The call is not proved to end, and the proof says nothing where it does not."
        finding = case.concern("proof", message, "Give each loop and recursion a @measure.")
    return Check("termination", "not proved", [finding])


def trust(case: Case) -> Check:
    subject, declared = case.package.subject, case.package.task.trusted
    used = {name for name, _ in case.result.additions}
    trusted = [each for each in trusted_in(subject) if each.function.name in used]
    names = [each.function.name for each in trusted] + [OPERATORS] * bool(subject.operators)
    check = Check("trust", f"rests on {', '.join(names)}" if names else "nothing of the package's is trusted")
    for name in names:
        if name not in declared:
            what = (
                "operators that do not mean what they do in Python"
                if name == OPERATORS
                else f"`{name}`, unproved"
            )
            remedy = f'Do without it, or declare it under [audit]: trusted = ["{name}"].'
            check.findings.append(
                case.fail("proof", f"The proof rests on {what}, and that is not declared.", remedy)
            )
    check.findings += (finding for each in trusted for finding in _faults_of(case, each))
    return check


def second_solver(case: Case) -> Check:
    counts = case.result.second_check
    if counts is None:
        finding = case.concern("proof", "No second solver checked it.", f"Run `{install_command('prove')}`.")
        return Check("second solver", "cvc5 is not installed", [finding])
    summary = f"cvc5 confirmed {counts['agreed']} of {counted(sum(counts.values()), 'step')}"
    return Check("second solver", summary + ", and could not decide the rest" * bool(counts["undecided"]))


def _faults_of(case: Case, trusted: Addition) -> Iterator[Finding]:
    name = trusted.function.name
    tried, counterexample = case.seen.trusted[name]
    if counterexample:
        message = f"The trusted `{name}` is false for {counterexample}, so anything could follow from it."
        yield case.fail("proof", message, "State what is true, and prove it.")
    elif _brings_the_result(case, trusted):
        yield case.fail("proof", f"The trusted `{name}` assumes what the claim is to prove.", "Prove it.")
    elif not tried:
        message = f"The trusted `{name}` could not be tried: no input was found that meets its `pre`."
        yield case.concern("proof", message, "Prove it, or widen its `pre`.")


def _brings_the_result(case: Case, trusted: Addition) -> bool:
    """It is the claim again, speaks of the claim's function, or stands for the code that does the work."""
    main, clauses = case.code[0], [clause.node for clause in trusted.contract.post]
    if not trusted.is_lemma:
        sizes = {function.name: len(outline(function)) for function in case.code}
        decides = any(isinstance(node, ast.For | ast.While | ast.comprehension) for node in ast.walk(main))
        if not decides and 2 * sizes.get(trusted.function.name, 0) > sum(sizes.values()):
            return True
    elif any(
        isinstance(node, ast.Name) and node.id == main.name for clause in clauses for node in ast.walk(clause)
    ):
        return True
    returned = [node.value for node in ast.walk(main) if isinstance(node, ast.Return) and node.value]
    goals = [
        _Returning(value).visit(copy.deepcopy(clause.node))
        for clause in case.claim.contract.post
        for value in (ast.Name(RESULT), *returned)
    ]
    return any(_essence(clause) == _essence(goal) for clause in clauses for goal in goals)


def _essence(clause: ast.expr) -> tuple[list[str], list[str]]:
    """Equal for one formula, whichever way round it is written and whatever its variables are called."""
    called = [ast.unparse(node.func) for node in ast.walk(clause) if isinstance(node, ast.Call)]
    return sorted(outline(clause)), sorted(called)


class _Returning(ast.NodeTransformer):
    def __init__(self, value: ast.expr) -> None:
        self.value = value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.value if node.id == RESULT else node
