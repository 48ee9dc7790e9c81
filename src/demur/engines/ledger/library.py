"""Calls that are control flow or conditions in disguise, such as `any`, `.filter` and `.then`."""

from __future__ import annotations

from abc import ABC
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from demur.core.patterns import lazy_pattern
from demur.engines.ledger import idioms, terms
from demur.engines.ledger.conditions import instance, truth
from demur.engines.ledger.expressions import Expressions, filled_in
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.terms import ABSENT, FALSE, NONE, TRUE, Callee, Term, any_of, both, const, negation
from demur.model.names import type_of
from demur.syntax.node import Node

_ITERATES = ("forEach", "map", "flatMap", "filter", "some", "every", "find", "findIndex", "findLast")
RESOLVE, REJECT = Term("op", "resolve"), Term("op", "reject")
_FIELD = lazy_pattern(r"\{(?:![rs])?(?::[^{}]*)?\}")


class Library(Expressions, ABC):
    def promise_step(self, node: Node) -> Term:
        """`.then`, `.catch` and `.finally` read as `await`, a handler and a clean-up."""
        step, source = node.callee.value, node.callee.source
        callbacks = dict(zip((step, "catch"), node.arguments, strict=False))
        handlers: list[Fact] = []
        if "catch" in callbacks:
            handlers.append(self.emit("catch", "", Term("seq", "", (const(""),)), callbacks["catch"]))
        attempts = (*self.scope.attempts, node) if step == "finally" else self.scope.attempts
        with self.within(handlers=(*self.scope.handlers, *handlers), attempts=attempts):
            result = self.value(source)
        for fact in result.promises:
            fact.scope = fact.scope._replace(handlers=(*fact.scope.handlers, *handlers))
            fact.awaited |= step == "then"
        self.last_pause = len(self.trace.facts)
        if step == "then":
            result = self.invoke(self.value(callbacks["then"]), [result.promising(())], callbacks["then"])
        elif step == "finally":
            with self.within(cleanup=node):
                self.invoke(self.value(callbacks["finally"]), [], callbacks["finally"])
        for handler in handlers:
            with self.within(handling=handler):
                recover = partial(self.invoke, self.value(handler.node), [Term("var", "error")], handler.node)
                self.branch(self.unknown(), recover)
        return result

    def idiom(
        self, node: Node, name: str, known: Callee, receiver: Term, arguments: Sequence[Term]
    ) -> Term | None:
        """Return what a well-known call amounts to, or None for any other."""
        if receiver.op == "var" and receiver.value in ("Promise", "Object", "Array"):
            return self._static(node, known.name, arguments)
        if receiver is ABSENT:
            return self._builtin(node, known.name, arguments) if arguments else _empty(known.name)
        owner, _, method = known.name.rpartition(".")
        if owner.endswith(("ExitStack", "DisposableStack")) and arguments:
            return self._stacked(node, method, arguments)
        if name in _ITERATES and not self.python and len(arguments) == 1:
            if name != "find" or arguments[0].op == "function":
                return self._iterate(node, name, receiver, arguments[0])
        elif receiver.is_built and node.callee.source.kind == "name" and Term("call", name) in idioms.FILLS:
            return self._grow(node, name, receiver, arguments)
        return self._method(node, name, receiver, arguments)

    def _stacked(self, node: Node, method: str, arguments: Sequence[Term]) -> Term | None:
        """An exit stack's callback is a clean-up, and what it enters is held like a `with`."""
        if method in ("enter_context", "enter_async_context", "use"):
            return self.hold(arguments[0], node.arguments[0], awaited="async" in method)
        if method not in ("callback", "push_async_callback", "defer"):
            return None
        with self.within(cleanup=node):
            for fact in self.invoke(arguments[0], arguments[1:], node).promises:
                fact.awaited = method == "push_async_callback"
                fact.takers.append(None)
        return NONE

    def hold(self, manager: Term, source: Node, *, awaited: bool) -> Term:
        """Enter a context manager for the rest of the scope, and return what it gives."""
        self.hand_on(manager)
        entered = self.emit("enter", manager.name, manager, source)
        entered.awaited = awaited
        entered.locks = (
            idioms.names_a_lock(manager) or type_of(self.module, source).value in idioms.LOCK_TYPES
        )
        if entered.locks or awaited:
            self.last_pause = len(self.trace.facts)
        self.scope = self.scope._replace(held=(*self.scope.held, entered))
        given = manager.parts[-1] if manager.callee.name in idioms.GIVE_THEIR_ARGUMENT else manager
        return given.promising(())

    def _builtin(self, node: Node, name: str, arguments: Sequence[Term]) -> Term | None:
        first = arguments[0]
        match name, len(arguments):
            case "typing.cast" | "typing_extensions.cast", 2:
                return arguments[1]
            case "builtins.len", 1:
                return Term("op", "len", (first,))
            case "builtins.bool" | "Boolean", 1:
                return first if first.is_condition else self.tested(truth(first), node)
            case "builtins.isinstance", 2:
                return self.tested(instance(first, arguments[1]), node)
            case "builtins.getattr", 2 if arguments[1].is_text:
                return terms.attribute(first, arguments[1].value)
            case "builtins.setattr", 3:
                self.write(node, first, arguments[1], arguments[2], node)
                return NONE
            case "builtins.any" | "builtins.all", 1:
                return self._quantified(node, name == "builtins.any", first)
            case "builtins.map" | "builtins.filter", 2:
                return self._iterate(node, name.removeprefix("builtins."), arguments[1], first)
            case "Promise", 1 if first.op == "function":
                self.branch(TRUE, partial(self.invoke, first, [RESOLVE, REJECT], node))
                return Term("op", "promise")
            case "functools.partial", _ if first.op == "function":
                return self._with_arguments(first, arguments[1:])
        return _made_from(name, arguments)

    def _static(self, node: Node, name: str, arguments: Sequence[Term]) -> Term | None:
        first = arguments[0] if arguments else NONE
        if name == "Promise.reject":
            self.throw(first, node)
            return NONE
        if name in ("Promise.resolve", "Promise.all", "Promise.allSettled", "Object.freeze"):
            return first
        if name == "Array.isArray":
            return self.tested(instance(first, Term("var", "Array")), node)
        if name in ("Object.hasOwn",) and len(arguments) == 2:
            return self.tested(self.comparisons.member(arguments[1], first), node)
        if name in ("Object.entries", "Object.keys", "Object.values"):
            return _view(name.partition(".")[2], first)
        return None

    def _method(self, node: Node, name: str, receiver: Term, arguments: Sequence[Term]) -> Term | None:
        match name, len(arguments):
            case "includes" | "has" | "hasOwnProperty", 1:
                return self.tested(self.comparisons.member(arguments[0], receiver), node)
            case "startswith" | "endswith", 1 if terms.is_listed(arguments[0].literal):
                calls = (Term("call", name, (receiver, option)) for option in arguments[0].literal.parts)
                return self.tested(any_of(map(truth, calls)), node)
            case "get", 1 | 2 if terms.rows_of(receiver):
                return self.look_up(receiver, arguments[0], [*arguments, NONE][1], node)
            case "items" | "keys" | "values", 0:
                return _view(name, receiver)
            case "format", _ if receiver.is_text:
                pieces = _FIELD.split(receiver.value)
                return filled_in([p.replace("{{", "{").replace("}}", "}") for p in pieces], arguments)
            case "bind", _ if receiver.op == "function":
                return self._with_arguments(receiver, arguments[1:])
        return None

    def _with_arguments(self, function: Term, arguments: Sequence[Term]) -> Term:
        if not arguments:
            return function
        bound = Term("function").labelled(function.label)
        bound.meaning = replace(function.meaning, bound=[*function.meaning.bound, *arguments], walked=False)
        function.meaning.walked = True
        if self.frame.outer is not FALSE:
            self.closures.append((bound, both(self.frame.outer, self.path), self.scope))
        return bound

    def _grow(self, node: Node, name: str, collection: Term, arguments: Sequence[Term]) -> Term:
        if name in ("set", "setdefault") and len(arguments) == 2:
            additions = [terms.row(*arguments)]
        elif name in ("extend", "update"):
            known = ("dict", "seq", "stream")
            additions = [
                part for given in arguments for part in (given.parts if given.op in known else [given])
            ]
            additions = [p if p.op in ("keyword", "const") else Term("spread", "", (p,)) for p in additions]
        else:
            additions = list(arguments)
        for addition in additions:
            self.fill(node.callee.source, self.value(node.callee.source), addition, node)
        if name == "setdefault":
            self.emit("call", name, Term("call", name, (collection, *arguments)), node, incidental=True)
        return Term("stream") if name == "setdefault" else NONE

    def _quantified(self, node: Node, exists: bool, collection: Term) -> Term | None:
        """`any(p(x) for x in xs)` is the test that a loop over `xs` would make."""
        if collection.op != "stream" or not isinstance(collection.meaning, list):
            return None
        inner = node.arguments[0].children[0] if node.arguments[0].kind == "comprehension" else node
        tests = [part if part.is_condition else self.tested(truth(part), inner) for part in collection.parts]
        tests = tests if exists else list(map(negation, tests))
        found = any_of(map(both, collection.meaning, tests))
        return found if exists else negation(found)

    def _iterate(self, node: Node, name: str, collection: Term, callback: Term) -> Term:
        elements, results, reached = self.elements(collection), [], []
        deferred = self.scope.deferred
        if name == "forEach" and callback.op == "function" and "async" in callback.meaning.node.flags:
            deferred = self.emit("call", "foreach", Term("call", name, (collection,)), node, incidental=True)
        at = node.arguments[0]
        for element in elements:
            with self.looping(collection, len(elements)) as passed, self.within(deferred=deferred):
                is_identity = (
                    callback is NONE or callback.key == NONE.key or callback.name in ("boolean", "bool")
                )
                result = element if is_identity else self.invoke(callback, [element], at)
                if name not in ("forEach", "map", "flatMap") and not result.is_condition:
                    result = self.tested(truth(result), at)
                if name in ("filter", "map"):
                    kept, made = (result, element) if name == "filter" else (TRUE, result)
                    self.branch(kept, partial(self._put, made, node))
                    passed = both(passed, kept)
            results.append(result)
            reached.append(passed)
        if name == "some":
            return any_of(map(both, reached, results))
        if name == "every":
            return negation(any_of(map(both, reached, map(negation, results))))
        if name.startswith("find"):
            return Term("call", name, (collection,))
        if name == "forEach":
            return NONE
        stream = self.collection("stream", elements if name == "filter" else results)
        stream.meaning = reached
        return stream

    def _put(self, element: Term, node: Node) -> None:
        self.emit("put", "", element, node, incidental=True)

    def throw(self, error: Term, node: Node) -> None:
        self.emit("raise", error.name if error.op in ("call", "var") else "", error, node)
        self.frame.raises, self.path = True, FALSE


def _empty(name: str) -> Term | None:
    if name == "builtins.super":
        return Term("var", "super")
    if name in ("builtins.dict", "Map", "collections.OrderedDict"):
        return Term("dict")
    return (
        Term("seq")
        if name in ("builtins.list", "builtins.set", "Set", "Array", "collections.deque")
        else None
    )


def _made_from(name: str, arguments: Sequence[Term]) -> Term | None:
    first, name = arguments[0], name.removeprefix("builtins.")
    if name == "super":
        return Term("var", "super")
    if name == "dict" and all(argument.op in ("keyword", "spread") for argument in arguments):
        return Term("dict", "", arguments)
    if len(arguments) > 1:
        return None
    is_rows = terms.is_listed(first) and all(terms.is_listed(r) and len(r.parts) == 2 for r in first.parts)
    if name in ("Map", "dict") and is_rows:
        return Term("dict", "", [terms.row(*row.parts) for row in first.parts])
    keeps_content = name in ("list", "tuple", "set", "frozenset", "Set", "types.MappingProxyType")
    return first if keeps_content and first.op in ("seq", "stream", "dict") else None


def _view(name: str, table: Term) -> Term | None:
    rows = terms.rows_of(table)
    if not rows:
        return None
    if name in ("items", "entries"):
        return Term("seq", "", [Term("seq", "", row) for row in rows])
    return Term("seq", "", [row[name == "values"] for row in rows])
