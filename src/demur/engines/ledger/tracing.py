"""Walk statements, and so turn a function into its trace. Nothing is run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from demur.engines.ledger import terms
from demur.engines.ledger.calls import Calls
from demur.engines.ledger.conditions import instance, truth
from demur.engines.ledger.facts import Fact, Scope, Trace
from demur.engines.ledger.terms import FALSE, NONE, SELF, TRUE, Term, any_of, both, const, either
from demur.engines.ledger.units import Side, Unit
from demur.engines.ledger.walk import Closure, Frame
from demur.model.names import defined_as
from demur.model.project import Symbol
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, Node


def trace_function(
    side: Side, unit: Unit, follow: Collection[str], renamed: Mapping[str, str], heir: Symbol | None = None
) -> Trace:
    """`renamed` gives parameters the names that they have on the other side. `self` is a `heir`."""
    tracer = _Tracer(side, unit, unit.module, follow)
    tracer.receiver_class = heir
    tracer.walk_decorated(Closure(unit.module, unit.node, SELF), _inputs(unit, renamed), None, outermost=True)
    return tracer.finish()


def trace_value(side: Side, module: Module, source: Node, old: Unit, follow: Collection[str]) -> Trace:
    """A call to what has taken a function's name, such as `guarded(handler)` or `partial(save, "draft")`."""
    tracer = _Tracer(side, None, module, follow)
    function, arguments = tracer.value(source), _inputs(old, {})
    if function.op == "function":
        tracer.enter(function, arguments, source, outermost=True)
    else:
        tracer.hand_on(tracer.invoke(function, arguments, source))
    return tracer.finish()


def _inputs(unit: Unit, renamed: Mapping[str, str]) -> list[Term]:
    arguments = []
    for param in unit.parameters:
        given = Term("var", renamed.get(param.value, param.value))
        if param.flags & {"*", "**"}:
            given = Term("spread", "", (given,))
        arguments.append(terms.keyword(param.value, given) if "keyword-only" in param.flags else given)
    return arguments


def trace_modules(side: Side, modules: Sequence[Module], follow: Collection[str]) -> Trace:
    """What all these modules do when they are loaded, as one trace, since such code moves between files."""
    if not modules:
        return Trace(None)
    tracer = _Tracer(side, None, modules[0], follow)
    for module in modules:
        tracer.frame, tracer.path = Frame(module, module.root), TRUE
        tracer.run(module.root.statements)
    return tracer.finish()


class _Tracer(Calls):
    def finish(self) -> Trace:
        """Walk the callbacks that nothing was seen to call."""
        while self.closures:
            function, self.path, self.scope = self.closures.pop()
            if not function.meaning.walked:
                self.frame = Frame(function.meaning.module, function.meaning.node)
                self.release(function, None)
        self.scope = Scope()
        return self.trace

    def run(self, statements: Sequence[Node]) -> None:
        for statement in statements:
            if self.path is FALSE:
                return
            method: Callable[[Node], object] = getattr(self, "_run_" + statement.kind, self.value)
            method(statement)

    def _block_of(self, block: Node) -> Callable[[], None]:
        return partial(self.run, block.statements)

    def _run_block(self, node: Node) -> None:
        self.run(node.statements)

    def _run_import(self, node: Node) -> None:
        """Declarations do nothing."""

    _run_export = _run_type = _run_global = _run_pass = _run_import

    def _run_function(self, node: Node) -> None:
        """A function is walked where it is used. A nested one with a decorator is used by that."""
        unit = self.side.unit(self.module, node)
        if self.active and unit in self.side.unpaired:
            function = self.closure(self.module, node, self.frame.receiver)
            if bindings := self.module.scopes.lookup(node.value, node):
                self.store(id(bindings), function)
            if node.decorators.children:
                self.closures.append((function, both(self.frame.outer, self.path), self.scope))

    def _run_class(self, node: Node) -> None:
        if not self.active:
            self.run([member for member in node.body.statements if member.kind in ("assign", "class")])

    def _run_if(self, node: Node) -> None:
        self.fork(self.condition(node.test), self._block_of(node.body), self._block_of(node.orelse))

    def _run_return(self, node: Node) -> None:
        self.give_back(self.value(node.source), node)

    def _run_raise(self, node: Node) -> None:
        start = len(self.trace.facts)
        error = self.value(node.source)
        for fact in self.trace.facts[start:]:
            fact.incidental = True  # it only words the message
        self.throw(error, node)

    def _run_assert(self, node: Node) -> None:
        start = len(self.trace.facts)
        holds = self.condition(node.test)
        narrows_type = all(atom.op in ("none", "isa", "truthy") for atom in terms.atoms_of(holds))
        if (
            narrows_type
            and not node.source
            and not any(defined_as(c) != "isinstance" for c in node.find("call"))
        ):
            for fact in self.trace.facts[start:]:
                fact.incidental = True
        else:
            self.fork(holds, lambda: None, partial(self.throw, Term("var", "AssertionError"), node))

    def _run_break(self, node: Node) -> None:
        (self.frame.breaks if node.kind == "break" else self.frame.continues).append(self.path)
        self.path = FALSE

    _run_continue = _run_break

    def _delete(self, node: Node) -> Term:
        for target in node:
            if (
                target.kind in ("attribute", "subscript")
                and not (owner := self.value(target.source)).is_built
            ):
                key = const(target.value) if target.kind == "attribute" else self.value(target.index)
                self.emit("call", "delete", Term("call", "delete", (owner, key)), node).discarded = True
        return NONE

    def _run_loop(self, node: Node) -> None:
        if node.value == "for":
            collection = self.value(node.test)
            elements = self.elements(collection)
        else:
            self.run(node.target.children)
            collection, elements = NONE, [NONE]
        self._unsettle(node)
        frame, before = self.frame, self.path
        outer_exits = frame.breaks, frame.continues
        frame.breaks = []
        with self.looping(collection, len(elements)):
            for element in elements:
                frame.continues = []
                self._run_round(node, element)
        breaks = frame.breaks
        frame.breaks, frame.continues = outer_exits
        if self.path is FALSE:
            self.path = before
        if node.value == "for" or self.python:
            self.run(node.orelse.statements)
        self.path = any_of([self.path, *breaks])
        self._unsettle(node)

    def _run_round(self, loop: Node, element: Term) -> None:
        if loop.value == "for":
            self.bind(loop.target, element)
        elif loop.test:
            self.condition(loop.test, incidental=True)
        self.run(loop.body.statements)
        self.path = any_of([self.path, *self.frame.continues])

    def _unsettle(self, loop: Node) -> None:
        """What a loop assigns to may hold the value of any round."""
        for assignment in loop.find("assign", skip=DEFINITIONS):
            for name in assignment.target.find("name"):
                bindings = self.module.lookup(name) if "store" in name.flags else None
                term = self.values.get(id(bindings)) if bindings else None
                if term is not None and term.op != "varying":
                    varying = Term("varying", "", (term,)).labelled(name.value)
                    self.store(id(bindings), varying.promising(term.promises))

    def _run_switch(self, node: Node) -> None:
        subject = self.value(node.test)
        outer_breaks = self.frame.breaks
        if self.module.traits.cases_fall_through:
            self.frame.breaks = []
        cases = list(node.body)
        self._run_cases(subject, cases, sorted(range(len(cases)), key=lambda at: _is_default(cases[at])))
        self.frame.breaks = outer_breaks

    def _run_cases(self, subject: Term, cases: list[Node], order: list[int]) -> None:
        if not order:
            return
        case = cases[order[0]]
        test = self._matches(subject, case.target) if case.target else TRUE
        if case.test:
            test = both(test, truth(self.branch(test, partial(self.condition, case.test)).value))
        falls_through = self.module.traits.cases_fall_through
        while falls_through and not case.body.children and len(order) > 1 and order[1] == order[0] + 1:
            order = order[1:]  # labels that share one body
            case = cases[order[0]]
            test = either(test, self._matches(subject, case.target) if case.target else TRUE)
        chosen = cases[order[0] :] if falls_through else [case]
        self.fork(test, partial(self._run_case, chosen), partial(self._run_cases, subject, cases, order[1:]))

    def _run_case(self, cases: list[Node]) -> None:
        """Each case falls through to the next until one leaves."""
        start = len(self.frame.breaks)
        for case in cases:
            self.run(case.body.statements)
            if self.path is FALSE:
                break
        if self.module.traits.cases_fall_through:
            self.path = any_of([self.path, *self.frame.breaks[start:]])
            del self.frame.breaks[start:]

    def _matches(self, subject: Term, pattern: Node) -> Term:
        if pattern.kind != "other" or not self.python:
            if subject is TRUE:
                return self.condition(pattern)
            return self.tested(self.comparisons.equal(subject, self.value(pattern)), pattern)
        form, *fields = pattern.value.split()
        if form == "MatchOr":
            return any_of([self._matches(subject, option) for option in pattern])
        if form == "MatchAs":
            *inner, name = pattern.children or [pattern]
            self.bind(name, subject)
            return self._matches(subject, inner[0]) if inner else TRUE
        if form == "MatchClass":
            test = self.tested(instance(subject, self.value(pattern.children[0])), pattern)
            for field, inner_pattern in zip(reversed(fields), reversed(pattern.children), strict=False):
                test = both(test, self._matches(terms.attribute(subject, field), inner_pattern))
            return test
        self.trace.dispatches = True
        return self.unknown()

    def _run_try(self, node: Node) -> None:
        handlers = [self._handler(handler, handler.test) for handler in node.handlers]
        attempts = (*self.scope.attempts, node) if node.cleanup.children else self.scope.attempts
        before = self.path

        def attempt() -> None:
            with self.within(handlers=(*self.scope.handlers, *handlers), attempts=attempts):
                self.run(node.body.statements)
            with self.within(attempts=attempts):
                self.run(node.orelse.statements)

        body = self.branch(TRUE, attempt)
        self.merge(TRUE, {v: term for v, term in body.changes.items() if v not in self.values}, {})
        recovered, changes = FALSE, []
        for handler in handlers:
            raised = self.unknown()
            with self.within(handling=handler, attempts=attempts):
                recovery = self.branch(raised, self._block_of(handler.node.body))
            if recovery.left is not FALSE:
                changes.append((raised, recovery.changes))
                recovered = either(recovered, recovery.left)
        for condition, changed in [(TRUE, body.changes), *changes]:
            self.merge(condition, changed, {})
        after = recovered if body.left is FALSE else body.left
        with self.within(cleanup=node):
            self.path = before
            self.run(node.cleanup.statements)
            held = self.scope.held
        self.scope = self.scope._replace(held=held)
        self.path = FALSE if self.path is FALSE else after

    def _handler(self, node: Node, caught: Node) -> Fact:
        listed = self.module.follow(caught)
        named = list(listed) if listed.kind == "sequence" else list(caught.arguments) or [caught]
        names = [const(name) for written in named for name in self._error_names(written)]
        return self.emit("catch", "", Term("seq", "", names), node)

    def _error_names(self, written: Node) -> list[str]:
        """A helper may be told which errors to catch."""
        held = (
            self.value(written.source if written.kind == "spread" else written).literal if written else NONE
        )
        errors = held.parts if held.op == "seq" else [held]
        is_given = held.op == "seq" or held.value != written.last_name
        if is_given and all(error.op in ("var", "attr") for error in errors):
            return [error.value for error in errors]
        return [self.module.original_name(written)]

    def _run_with(self, node: Node, position: int = 0) -> None:
        if position == len(node.items.children):
            self.run(node.body.statements)
            return
        entry = node.items.children[position]
        source = entry.source
        if source.kind == "call" and defined_as(source) == "suppress":
            before = self.path
            with self.within(handlers=(*self.scope.handlers, self._handler(source, source))):
                self._run_with(node, position + 1)
            self.path = both(before, self.unknown()) if self.path is FALSE else self.path
            return
        frame, before, via = self.frame, self.path, self.scope.via
        ends: list[Term] = []

        def resume(given: Term) -> None:
            inner = self.frame, self.path
            self.frame, self.path = frame, before
            outer, frame.outer = frame.outer, both(inner[0].outer, inner[1])
            with self.within(via=via):
                self.bind(entry.target, given)
                self._run_with(node, position + 1)
            ends.append(self.path)
            frame.outer = outer
            self.frame, self.path = inner

        manager = self.call(source, resume) if source.kind == "call" else self.value(source)
        if ends:
            self.path = ends[0] if ends[0] is FALSE else both(self.path, ends[0])
            return
        with self.within():
            self.bind(entry.target, self.hold(manager, source, awaited="async" in node.flags))
            self._run_with(node, position + 1)
        if manager.op == "object":
            self._leave(manager, node)

    def _leave(self, manager: Term, node: Node) -> None:
        """Walk the special methods of a followed class that serves as a context manager."""
        for name in ("__enter__", "__aenter__", "__exit__", "__aexit__"):
            for unit in self.side.named.get(name, ()):
                if unit.owner.value == manager.value:
                    method = self.closure(unit.module, unit.node, manager)
                    path, self.path = self.path, TRUE
                    with self.within(cleanup=node if "exit" in name else self.scope.cleanup):
                        for fact in self.invoke(method, [], node).promises:
                            fact.awaited = True
                    self.path = path


def _is_default(case: Node) -> bool:
    return not case.target and not case.test
