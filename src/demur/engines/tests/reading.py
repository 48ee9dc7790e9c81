"""What a test does and checks, case by case, through its helpers."""

from __future__ import annotations

import itertools
import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from demur.engines.tests.assertions import (
    SOUNDS_LIKE_A_CHECK,
    STRENGTH,
    Assertion,
    assertions_of,
    assertions_of_predicate,
)
from demur.engines.tests.constants import chain, is_empty, positional, truth_of
from demur.engines.tests.fixtures import Code, defined_in_tests, find_fixture, result_of
from demur.engines.tests.libraries import exported_name, full_name, script_chain
from demur.engines.tests.model import Table, Test
from demur.engines.tests.python_tests import is_skip
from demur.engines.tests.reach import gives_a_result, may_raise
from demur.engines.tests.terms import NOTHING, Term, Terms, Values, bind, length_of
from demur.engines.tests.vacuity import is_uncalled, vacuity_of
from demur.model.effects import is_logging
from demur.model.names import defined_as
from demur.model.project import Project, Symbol
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node

_MAX_CASES = 300
_MAX_HELPER_DEPTH = 4
#: Statements read for one test, beyond which loops and helpers are no longer unfolded.
_MAX_STATEMENTS = 5000
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!=", "near": "near"}
_CATCH_ALL = {"AssertionError", "Exception", "BaseException"}
_IDLE = ("time.sleep", "asyncio.sleep", "traceback.print_exc", "pprint.pprint")
#: Runners differ on whether a late failure counts.
TOO_LATE = "is in a callback that the test does not wait for"


class Check(NamedTuple):
    """An assertion with one case's values filled in."""

    relation: str
    subject: Term
    expected: Term
    tolerance: float
    module: Module
    node: Node
    #: Why it cannot fail, completing "The assertion ...".
    fault: str
    #: The condition that it depends on, as written.
    condition: str

    @property
    def key(self) -> tuple[object, ...]:
        sides = (self.subject.key, self.expected.key)
        return self.relation, *(sorted(sides) if self.relation == "==" else sides), self.tolerance

    @property
    def strength(self) -> int:
        return STRENGTH[self.relation]

    @property
    def has_subject(self) -> bool:
        """False for a call such as `expect.hasAssertions()`, which looks at nothing."""
        return self.subject.kind != "empty" or self.relation != "other"

    @property
    def text(self) -> str:
        return f"`{self.module.excerpt(self.node, 70)}`"


class Step(NamedTuple):
    """A call or a write that sets the scene for a check."""

    term: Term
    module: Module
    node: Node
    #: It is never reached, or whatever it raises is discarded.
    muted: bool


@dataclass
class Reading:
    checks: list[Check] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    cases: int = 0

    @property
    def live(self) -> list[Check]:
        return [check for check in self.checks if not check.fault]


class _Place(NamedTuple):
    terms: Terms
    fault: str = ""
    condition: str = ""
    helpers: tuple[Node, ...] = ()
    #: What catches a failed assertion here, though not `pytest.fail`.
    caught: str = ""


def read(project: Project, test: Test) -> Reading:
    reader = _Reader(project, test)
    terms = Terms(project, test.module, {})
    tables = [rows for table in test.tables if (rows := _rows(terms, table)) is not None]
    for case in itertools.islice(itertools.product(*tables), _MAX_CASES):
        reader.reading.cases += 1
        values = {name: value for row in case for name, value in row.items()}
        reader.block(test.function.body, _Place(Terms(project, test.module, values)))
    for decorator in test.function.decorators:
        if exported_name(test.module, decorator) in ("given", "example"):
            reader.reading.steps.append(Step(terms.of(decorator), test.module, decorator, muted=False))
    return reader.reading


def read_function(project: Project, test: Test, code: Code, *, after_yield: bool = False) -> list[Check]:
    """Return the checks that can fail in a function around a test, or only those after its `yield`."""
    reader = _Reader(project, test)
    reader.block(code.node.body, _Place(Terms(project, code.module, {}), helpers=(code.node,)))
    checks = reader.reading.checks
    if after_yield and code.module.language == "python":
        # A `with` around the `yield` ends after it.
        around = {
            item.source
            for node in code.node.find("yield")
            for part in node.ancestors()
            for item in part.items
        }
        checks = [c for at, c in enumerate(checks) if at >= reader.checks_before_yield or c.node in around]
    return [check for check in checks if not check.fault and check.has_subject]


def _rows(terms: Terms, table: Table) -> list[Values] | None:
    """Return the values of each row of a table, or None where the rows are computed."""
    listed = _tagged_rows(terms, table.rows) if table.rows.kind == "template" else terms.of(table.rows)
    if listed.kind != "sequence" or not listed.children:
        return None
    rows: list[Values] = []
    for row in listed.children:
        if row.kind != "skipped case":
            is_list = row.kind == "case" or (table.spread and row.kind == "sequence")
            if table.spread and not is_list:
                cells = [Term("subscript", at, [row]) for at in range(len(table.targets))]
            else:
                cells = list(row.children) if is_list else [row]
            bound = (bind(target, cell) for target, cell in zip(table.targets, cells, strict=False))
            rows.append({name: value for part in bound for name, value in part.items()})
    return rows


def _tagged_rows(terms: Terms, template: Node) -> Term:
    """Return Jest's table in a template literal, as a list of objects."""
    heading, *parts = template.children
    names = re.findall(r"\w+", heading.value) if heading.is_string else []
    cells = [terms.of(part) for part in parts if not (part.is_string and not part.value.strip("| \n\t"))]
    pairs = [Term("pair", "", [Term("constant", n), cell]) for n, cell in zip(itertools.cycle(names), cells)]
    starts = range(0, len(pairs), len(names) or 1)
    return Term("sequence", "", [Term("dict", "", pairs[at : at + len(names)]) for at in starts])


def helper_of(project: Project, module: Module, callee: Node) -> Code | None:
    """Return the function in the tests' own code that a call runs, which a fixture may have handed over."""
    root = chain(callee)[0]
    found = None
    for binding in module.lookup(root)[:1] if callee.dotted else ():
        fixture = find_fixture(project, module, binding.node) if binding.node.kind == "param" else None
        if fixture and root in (callee, callee.source):
            found = _handed_over(project, fixture, "" if callee is root else callee.value)
        elif callee is root or import_origin(binding) or root.value in ("self", "cls"):
            found = defined_in_tests(project, module, callee)
    return found if found and found.node.kind == "function" else None


def _handed_over(project: Project, fixture: Code, method: str) -> Code | None:
    """Return the function that a fixture gives, or a method of the object that it gives."""
    result = fixture.module.follow(result_of(fixture.node))
    found = defined_in_tests(project, fixture.module, result)
    if not found or found.node.kind != "class":
        return None if method else found
    member = project.member(Symbol(found.module.path, found.node.value, found.node), method or "__call__")
    home = project.module(member.path) if member and project.roles.belongs_to_tests(member.path) else None
    return Code(home, member.node) if member and home else None


def is_output(module: Module, call: Node) -> bool:
    """Whether a call only prints, logs or waits."""
    name = full_name(module, call)
    if _only_waits(call):
        return True
    # A function that is only named like a logger may be the very one under test.
    return name in _IDLE or (is_logging(call) and (call.callee.kind != "name" or name == "print"))


def _only_waits(call: Node) -> bool:
    """Whether it is JavaScript's sleep, `new Promise((wake) => setTimeout(wake, 5))`, or that timer."""
    promise = call if call.last_name == "Promise" else call.enclosing("call")
    inner = (
        [each for each in promise.find("call") if each is not promise]
        if promise.last_name == "Promise"
        else []
    )
    return [each.last_name for each in inner] == ["setTimeout"]


class _Reader:
    def __init__(self, project: Project, test: Test) -> None:
        self.project, self.test = project, test
        self.reading = Reading()
        self._statements = 0
        self.checks_before_yield = math.inf

    def block(self, block: Node, place: _Place) -> None:
        module = place.terms.module
        for statement in block.statements:
            self._statements += 1
            self._visit(statement, place)
            if place.fault:
                continue
            if _leaves(module, statement):
                place = place._replace(
                    fault=f"comes after `{module.excerpt(statement, 30)}`, so it never runs"
                )
            elif statement.kind == "if" and any(_leaves(module, inner) for inner in statement.body):
                place = place._replace(condition=f"not ({module.excerpt(statement.test, 40)})")
            elif exported_name(module, statement) == "assume" and statement.arguments:
                place = place._replace(condition=module.excerpt(statement.arguments[0], 40))
            elif statement.kind == "try" and any(
                is_skip(module, s) for h in statement.handlers for s in h.body
            ):
                place = place._replace(condition="no exception is raised first")

    def _visit(self, node: Node, place: _Place) -> None:
        visit = getattr(self, f"_{node.kind}_code", None)
        if visit:
            visit(node, place)
        elif found := assertions_of(place.terms.module, node):
            self.reading.checks += (self._check(node, assertion, place) for assertion in found)
            for function in node.find("function", skip=("function",)):
                self._visit(function, place)
        else:
            if node.kind == "call":
                self._call(node, place)
            elif node.kind == "assign" and node.target.kind in ("attribute", "subscript"):
                self._step(node, place)
            for child in node:
                if child.kind not in ("name", "constant", "empty"):
                    self._visit(child, place)

    def _block_code(self, node: Node, place: _Place) -> None:
        self.block(node, place)

    def _yield_code(self, node: Node, place: _Place) -> None:
        self._visit(node.source, place)
        if len(place.helpers) == 1:
            self.checks_before_yield = len(self.reading.checks)

    def _if_code(self, node: Node, place: _Place) -> None:
        module = place.terms.module
        holds, text = truth_of(module, node.test), module.excerpt(node.test, 40)
        self._visit(node.test, place)
        for branch, taken in ((node.body, True), (node.orelse, False)):
            if holds is (not taken):
                self.block(branch, place._replace(fault=f"is in a branch of `if {text}` that never runs"))
            elif holds is None and _only_fails(module, branch):
                relation = "falsy" if taken else "truthy"
                self.reading.checks.append(self._check(node, Assertion(relation, node.test), place))
            else:
                # With an `else`, one branch or the other is checked.
                alone = holds is None and not node.orelse.children
                self.block(branch, place._replace(condition=text) if alone else place)

    def _loop_code(self, node: Node, place: _Place) -> None:
        module = place.terms.module
        self._visit(node.test, place)
        never = is_empty(module, node.test) if node.value == "for" else truth_of(module, node.test) is False
        if never and node.value != "do":
            self.block(node.body, place._replace(fault="is in a loop that never runs"))
        else:
            self._each(node.target if node.value == "for" else EMPTY, node.test, node.body, place)
        self.block(node.orelse, place)

    def _each(self, target: Node, iterable: Node, body: Node, place: _Place) -> None:
        rows = _rows(place.terms, Table((target,), iterable, spread=False)) if target else None
        for row in rows[:_MAX_CASES] if rows and self._statements < _MAX_STATEMENTS else [{}]:
            self.block(body, place._replace(terms=place.terms.given(row)) if row else place)

    def _try_code(self, node: Node, place: _Place) -> None:
        module = place.terms.module
        inner = place
        for handler in node.handlers:
            kinds = {part.last_name for part in handler.test.walk()}
            if not handler.test or kinds & _CATCH_ALL:
                if all(_is_idle(module, statement) for statement in handler.body.statements):
                    reason = "is inside a `try` that discards its failure"
                    everything = not handler.test or "BaseException" in kinds
                    inner = (
                        place._replace(fault=place.fault or reason)
                        if everything
                        else place._replace(caught=reason)
                    )
                break
        self.block(node.body, inner)
        has_verdict = any(_only_fails(module, block) for block in (node.body, node.orelse))
        for handler in node.handlers:
            self.block(handler.body, place if has_verdict else place._replace(condition="the call raises"))
        self.block(node.orelse, place)
        self.block(node.cleanup, place)

    def _with_code(self, node: Node, place: _Place) -> None:
        for item in node.items:
            self._visit(item.source, place)
            catches = any(defined_as(part) in _CATCH_ALL for a in item.source.arguments for part in a.walk())
            if catches and exported_name(place.terms.module, item.source) in (
                "suppress",
                "raises",
                "assertRaises",
            ):
                text = place.terms.module.excerpt(item.source)
                place = place._replace(caught=f"is inside `{text}`, which discards its failure")
        self.block(node.body, place)

    def _function_code(self, node: Node, place: _Place) -> None:
        module, parent = place.terms.module, node.parent or EMPTY
        is_local = node.value and parent.kind == "block" and (parent.parent or EMPTY).kind != "class"
        if is_local and not node.decorators.children:
            scope = node.enclosing("function")
            uses = [use for use in module.scopes.reads.get(node.value, ()) if scope.contains(use)]
            if not uses:
                place = place._replace(fault=f"is in `{node.value}`, which is never called")
            elif all((use.parent or EMPTY).callee is use for use in uses):
                return  # it is read at each call
        elif parent.last_name == "forEach" and parent.kind == "call":
            if is_empty(module, parent.callee.source):
                place = place._replace(fault="is in a loop that never runs")
            self._each(next(iter(node.params), EMPTY), parent.callee.source, node.body, place)
            return
        elif parent.kind == "call" and self._is_left_behind(parent):
            place = place._replace(fault=place.fault or TOO_LATE)
        self.block(node.body, place)

    def _is_left_behind(self, call: Node) -> bool:
        function = self.test.function
        if call.last_name not in ("then", "setTimeout") or call.parent is not function.body:
            return False
        waits = function.params.children or any(function.find("await")) or "Timers" in self.test.module.text
        return not waits and call is function.body.children[-1]

    def _call(self, call: Node, place: _Place) -> None:
        module = place.terms.module
        found = helper_of(self.project, module, call.callee)
        unfold = len(place.helpers) < _MAX_HELPER_DEPTH and self._statements < _MAX_STATEMENTS
        before = len(self.reading.checks)
        if found and unfold and found[1] not in place.helpers:
            home, function = found
            terms = place.terms.given(_arguments(place.terms, call, home, function), home)
            self.block(function.body, place._replace(terms=terms, helpers=(*place.helpers, function)))
            if _gives_up(function) or any(not check.fault for check in self.reading.checks[before:]):
                for callback in _awaited_conditions(call, function):
                    claims = assertions_of_predicate(module, callback)
                    self.reading.checks += (self._check(callback, claim, place) for claim in claims)
        elif name := self._foreign_assertion(module, call):
            subject = call.callee.source if name == "expect" else next(iter(call.arguments), EMPTY)
            wanted = tuple(call.arguments[name != "expect" :])
            self.reading.checks.append(self._check(call, Assertion("other", subject, wanted, name), place))
        parent = call.parent or EMPTY
        is_statement = ((parent.parent or EMPTY) if parent.kind == "await" else parent).kind == "block"
        if is_statement and before == len(self.reading.checks) and not is_output(module, call):
            self._step(call, place)

    def _foreign_assertion(self, module: Module, call: Node) -> str:
        """Return the name of a callee that sounds like an assertion, unless its code shows otherwise."""
        name = exported_name(module, call) or call.last_name
        if not SOUNDS_LIKE_A_CHECK.match(name) or script_chain(module, call)[0][0] == "expect":
            return ""
        only_answers = may_raise(self.project, module, call) is False and gives_a_result(
            self.project, module, call
        )
        return "" if only_answers else name

    def _step(self, node: Node, place: _Place) -> None:
        muted = bool(place.fault or place.caught)
        self.reading.steps.append(Step(place.terms.of(node), place.terms.module, node, muted))

    def _check(self, node: Node, assertion: Assertion, place: _Place) -> Check:
        terms, relation = place.terms, assertion.relation
        subject = terms.of(assertion.subject)
        wanted = [terms.of(part) for part in assertion.expected]
        several = len(wanted) > 1 or assertion.aspect == "arguments"
        expected = Term("sequence", "", wanted) if several else wanted[0] if wanted else NOTHING
        if assertion.aspect:
            subject = (
                length_of(subject)
                if assertion.aspect == "len"
                else Term("aspect", assertion.aspect, [subject])
            )
        elif relation in _MIRRORED and _is_fixed(assertion.subject, subject) > _is_fixed(
            next(iter(assertion.expected), EMPTY), expected
        ):
            relation, subject, expected = _MIRRORED[relation], expected, subject
        escapes = (
            node.kind == "call" and bool(place.caught) and full_name(terms.module, node).startswith("pytest.")
        )
        fault = place.fault or ("" if escapes else place.caught) or assertion.fault
        fault = fault or vacuity_of(self.test, terms.module, assertion)
        if not fault and is_uncalled(self.project, self.test, terms.module, assertion):
            fault = "names a function and never calls it"
        if assertion.aspect == "types":  # a type checker reads it whether or not it runs
            fault = ""
        return Check(
            relation, subject, expected, assertion.tolerance, terms.module, node, fault, place.condition
        )


def _gives_up(helper: Node) -> bool:
    """Whether a helper may raise, or reject its promise."""
    executors = (f for f in helper.find("function") if (f.parent or EMPTY).last_name == "Promise")
    rejecters = {param.value for executor in executors for param in executor.params.children[1:]}
    return any(helper.find("raise")) or any(call.callee.dotted in rejecters for call in helper.find("call"))


def _awaited_conditions(call: Node, helper: Node) -> list[Node]:
    """Return the callbacks that a helper polls, in a loop or on a timer."""
    repeated = helper.body.find("loop", "function")
    tests = [node.test for part in repeated for node in part.find("loop", "if")]
    polled = {inner.callee.dotted for test in tests for inner in test.find("call")}
    polled |= {step.source.callee.dotted for loop in helper.body.find("loop") for step in loop.find("assign")}
    params = (param for param in helper.params if param.value not in ("self", "cls"))
    given = zip(params, positional(call), strict=False)
    return [argument for param, argument in given if param.value in polled and argument.kind == "function"]


def _is_fixed(node: Node, term: Term) -> int:
    """Score how much a side looks like the expected one. A list in a variable may have grown since."""
    return 0 if not term.is_data else 1 if node.kind == "name" else 2


def _arguments(terms: Terms, call: Node, home: Module, function: Node) -> Values:
    params = [param for param in function.params if param.value not in ("self", "cls")]
    values: dict[tuple[Node, str], Term] = {}
    given = positional(call)
    for at, param in enumerate(params):
        argument = given[at] if at < len(given) else call.keyword(param.value)
        if argument or param.default:
            values |= bind(param, terms.of(argument) if argument else terms.given({}, home).of(param.default))
    return values


def _leaves(module: Module, statement: Node) -> bool:
    if statement.kind == "if" and truth_of(module, statement.test):
        return any(_leaves(module, inner) for inner in statement.body)
    return statement.kind in ("return", "continue", "break") or is_skip(module, statement)


def _only_fails(module: Module, block: Node) -> bool:
    """Whether the block ends in an outright failure."""
    last = block.children[-1] if block.children else EMPTY
    found = assertions_of(module, last)
    return any(
        a.relation == "fail" or (a.relation == "truthy" and truth_of(module, a.subject) is False)
        for a in found
    )


def _is_idle(module: Module, statement: Node) -> bool:
    """Whether a handler's statement lets the failure pass unrecorded."""
    if statement.kind in ("pass", "constant", "continue", "break") or is_skip(module, statement):
        return True
    if statement.kind == "return":
        return not statement.source or statement.enclosing("function").value.startswith("test")
    if statement.kind == "call" and is_output(module, statement):
        return True
    found = assertions_of(module, statement)
    return (
        bool(found)
        and all(truth_of(module, assertion.subject) for assertion in found)
        and not _only_fails(module, statement.parent or EMPTY)
        and all(e.value is True for assertion in found for e in assertion.expected)
    )
