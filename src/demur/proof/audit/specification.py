"""Does the contract say what the task asks: for all of its inputs, and no more than one thing?"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from demur.core.text import counted
from demur.proof.audit import questions
from demur.proof.audit.case import Case
from demur.proof.audit.likeness import is_alike, outline
from demur.proof.contracts import OLD, RESULT
from demur.proof.findings import Check, Finding

#: Code of fewer parts than these, as one formula or as several statements, is its own best specification.
_SHORT_FORMULA, _SHORT_BODY = 20, 12
_MOST_SHOWN = 3


def precondition(case: Case) -> Check:
    seen, pre, domain = case.seen, case.claim.contract.pre, case.demands.domain
    check = Check("precondition", f"tried on {counted(seen.task_inputs, 'input')} of the task")
    for inputs, what in ((seen.mistyped, "The argument types leave"), (seen.excluded, "`pre` leaves")):
        if inputs:
            message = f"{what} out {counted(len(inputs), 'input')} of the task."
            remedy = "Widen the claim until it admits every example and test input."
            check.findings.append(case.fail("specification", message, remedy, *inputs[:_MOST_SHOWN]))
    if not seen.task_inputs:
        remedy = "Give the task's examples under [examples], or its tests as tests.py."
        check.findings.append(case.concern("specification", "No input of the task is known.", remedy))
    stated = {ast.unparse(part) for part in _conjuncts(domain.node)} if domain else set()
    if seen.excluded or {ast.unparse(part) for clause in pre for part in _conjuncts(clause.node)} <= stated:
        return check
    answer = questions.admits_domain(case, domain)
    if answer.status == "refuted" and domain:
        message = f"`pre` leaves out {answer.counterexample}, which is in the task's domain."
        check.findings.append(case.fail("specification", message, f"Admit all inputs with `{domain.text}`."))
    elif answer.status == "refuted":
        message = (
            f"`pre` leaves out {answer.counterexample}, and the package does not say that the task does."
        )
        remedy = "State the inputs that the task's text allows as `domain` under [audit]."
        check.findings.append(case.concern("specification", message, remedy))
    elif answer.status != "proved":
        remedy = f"Prove it with a lemma `{case.claim.name}_admits_domain` over the same arguments."
        message = "It is not proved that `pre` admits the whole domain."
        check.findings.append(case.concern("proof", message, remedy, answer.reason))
    return check


def postcondition(case: Case) -> Check:
    seen = case.seen
    rejected = f"rejects {seen.perturbed - seen.accepted} of {seen.perturbed} perturbed ones"
    check = Check("postcondition", f"tried on {counted(len(seen.calls), 'true answer')}, and {rejected}")
    if seen.refused:
        message, remedy = "The contract rejects a true answer.", "Mend the contract, or else the program."
        check.findings.append(case.fail("specification", message, remedy, seen.refused))
    if seen.wrong_answer and (case.demands.one_answer or 2 * seen.accepted > seen.perturbed):
        story = "On {} the program {}. A program that {} would meet `post` too.".format(*seen.wrong_answer)
        message = f"`post` accepts {counted(seen.accepted, 'wrong answer')} of {seen.perturbed}."
        check.findings.append(case.fail("specification", message, "Say what the answer is, in full.", story))
    elif not seen.perturbed:
        message, remedy = (
            "`post` was not seen to reject any answer.",
            "Add examples on which the call returns.",
        )
        check.findings.append(case.concern("specification", message, remedy))
    check.findings += _other_answers(case)
    if raises := ", ".join(clause.text for clause in case.claim.contract.raises):
        message = f"`raises: {raises}` lets the program raise on any input, in place of an answer."
        is_used = any(ending == "raises" for _, ending, _, _ in seen.calls)
        remedy = "Exclude with `pre` the inputs on which it raises, and drop `raises`."
        check.findings.append(
            case.finding("concern" if is_used else "fail", "specification", message, remedy)
        )
    return check


def _other_answers(case: Case) -> Iterator[Finding]:
    """Where several answers are right, only the task's tests can tell which of the others are."""
    seen, remedy = case.seen, "Say in `post` which answers are right, and when."
    if ": >>> " in seen.rejected_by_tests:  # an example may show just one of the right answers
        message = "`post` accepts another answer than an example shows."
        remedy_here = f"{remedy} If both are right, write the example so that it allows both."
        yield case.concern("specification", message, remedy_here, seen.rejected_by_tests)
    elif seen.rejected_by_tests:
        message = "`post` accepts an answer that the task's tests reject."
        yield case.fail("specification", message, remedy, seen.rejected_by_tests)
    elif seen.fixed_answer:
        message = (
            f"A program that always {seen.fixed_answer} meets `post`, and no test shows that to be right."
        )
        yield case.concern("specification", message, f"{remedy} If it is right, add a test that allows it.")
    if seen.silent_on:
        message = "`post` accepts every answer that was tried on one input."
        yield case.fail("specification", message, remedy, seen.silent_on)


def arguments(case: Case) -> Check:
    changed = case.changed_arguments
    if not changed:
        return Check("arguments", "the call is proved to leave them as they were")
    check = Check("arguments", f"the call may change {', '.join(changed)}")
    nodes = (node for clause in case.claim.contract.post for node in ast.walk(clause.node))
    named = {node.id for node in nodes if isinstance(node, ast.Name)}
    for name in changed:
        if f"{OLD}.{name}" not in named and name not in _defined_outright(case, changed):
            message = (
                f"The program may change `{name}`, and `post` sees only what is left of it. "
                "A program that destroyed it would prove too."
            )
            remedy = f"State the answer in terms of `{OLD}.{name}`, and say what becomes of `{name}`."
            check.findings.append(case.fail("specification", message, remedy))
        elif name not in named:
            message = f"The program may change `{name}`, and `post` does not say what becomes of it."
            check.findings.append(case.fail("specification", message, f"Relate it to `{OLD}.{name}`."))
    return check


def one_answer(case: Case) -> Check:
    if not case.demands.one_answer:
        return Check("one answer", "not asked: the package says that the task has several answers")
    if case.seen.wrong_answer:
        return Check("one answer", "not asked: a second answer is known")
    changed = case.changed_arguments
    returns_nothing = isinstance(case.returns, ast.Constant) and case.returns.value is None
    if {*changed, *[RESULT] * (not returns_nothing)} <= set(_defined_outright(case, changed)):
        return Check("one answer", "`post` gives the answer as an equation")
    check = Check("one answer", "proved")
    if case.returns is None:
        check.summary, remedy = "not proved", "Annotate the claim's result in spec.py."
        check.findings.append(case.concern("specification", "The result has no type.", remedy))
        return check
    answer = questions.allows_one_answer(case, changed)
    if answer.status == "refuted":
        story = f"The arguments, then both answers: {answer.counterexample}"
        message, remedy = "`post` allows two answers for one input.", "Say what the answer is, in full."
        check.findings.append(case.fail("specification", message, remedy, story))
    elif answer.status != "proved":
        remedy = (
            f"Prove it with a lemma `{case.claim.name}_has_one_answer` over the arguments and two answers."
        )
        message = "It is not proved that `post` allows only one answer."
        check.findings.append(case.concern("proof", message, remedy, answer.reason))
    check.summary = "not proved" if check.findings else "proved"
    return check


def independence(case: Case) -> Check:
    check = Check("independence", "the specification neither calls nor copies the program")
    tree = ast.parse(case.package.specification)
    stem = case.package.subject.path.removesuffix(".py")
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = (
                [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
            )
            if stem in modules:
                message = f"spec.py imports the program, on line {node.lineno}."
                check.findings.append(case.fail("specification", message, "Say it without the program."))
    pieces = {f"`{node.name}`": outline(node) for node in tree.body if isinstance(node, ast.FunctionDef)}
    if formula := _defined_outright(case, []).get(RESULT):
        pieces["`post`"] = outline(formula)
    main = max(case.code, key=lambda function: len(outline(function)))
    for name, piece in pieces.items():
        if piece and is_alike(piece, outline(main)):
            is_formula = sum(bool(outline(statement)) for statement in main.body) == 1 and isinstance(
                main.body[-1], ast.Return
            )
            if len(piece) < (_SHORT_FORMULA if is_formula else _SHORT_BODY):
                check.summary = "the program is so short that the specification repeats it"
                continue
            message = f"{name} restates the program's `{main.name}`, so a mistake in one is in both."
            remedy = "Specify what the task asks for, not how this program gets there."
            check.findings.append(case.fail("specification", message, remedy))
    return check


def _conjuncts(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        yield from (part for value in node.values for part in _conjuncts(value))
    else:
        yield node


def _defined_outright(case: Case, changed: list[str]) -> dict[str, ast.expr]:
    """The outputs that `post` sets equal to an expression of the inputs."""
    outputs, defined = {RESULT, "_", *changed}, {}
    for part in (part for clause in case.claim.contract.post for part in _conjuncts(clause.node)):
        match part:
            case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
                for name, value in ((left, right), (right, left)):
                    reads = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
                    if isinstance(name, ast.Name) and name.id in outputs and not reads & outputs:
                        defined[RESULT if name.id == "_" else name.id] = value
    return defined
