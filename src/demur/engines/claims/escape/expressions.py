"""Expressions on abstract values."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable

from demur.engines.claims.escape.heap import (
    ANY,
    ATOM,
    CONTAINERS,
    INERT,
    KEYS,
    MAPPINGS,
    Ref,
    Value,
    join,
    keys_of,
    one,
    stepped,
)
from demur.engines.claims.escape.memory import Frame
from demur.engines.claims.escape.narrowing import merged
from demur.engines.claims.escape.statements import Statements
from demur.syntax.node import Node

_CONTAINER_OPERATORS = {"+": "add", "|": "or", "-": "sub", "*": "mul", "&": "and"}
_BIT_OPERATORS = {"<<": "lshift", ">>": "rshift", "^": "xor"}
_NUMBER_OPERATORS = {"/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul"}
_OPERATORS = _CONTAINER_OPERATORS | _BIT_OPERATORS | _NUMBER_OPERATORS


class Expressions(Statements):
    @abstractmethod
    def get_attribute(self, frame: Frame, node: Node, holders: Value, name: Hashable) -> Value: ...

    @abstractmethod
    def get_global(self, frame: Frame, name: Node) -> Value: ...

    def evaluate(self, frame: Frame, node: Node) -> Value:
        if not node:
            return ATOM
        self.heap.spend(1)
        handle: Callable[[Frame, Node], Value] | None = getattr(self, f"on_{node.kind}", None)
        if handle:
            return handle(frame, node)
        parts = [self.evaluate(frame, child) for child in node]
        if node.kind == "other" and node.value.startswith(("jsx", "sequence_expression")):
            return self.unknown(frame, node, join(parts))
        return ATOM

    def on_constant(self, frame: Frame, node: Node) -> Value:
        return self.heap.constant(node.value)

    def on_name(self, frame: Frame, node: Node) -> Value:
        if node.value in frame.module.traits.receiver_keywords:
            return frame.receiver
        home, variable = self.home_of(frame, node), self.variable(frame, node)
        if home is None or variable[0].kind in ("alias", "class"):
            return self.get_global(frame, node)
        if variable[0].kind == "handler":
            return self.unknown(frame, variable[0], {})
        slots = self.cell(home).slots
        own = (frame.variables or {}).get(variable) if home is frame else None
        held = slots.get(variable, {}) if own is None else own
        return join([held, slots[key]]) if (key := ("from inside", variable)) in slots else held

    def on_attribute(self, frame: Frame, node: Node) -> Value:
        return self.get_attribute(frame, node, self.evaluate(frame, node.source), node.value)

    def on_subscript(self, frame: Frame, node: Node) -> Value:
        holders, index = self.evaluate(frame, node.source), self.evaluate(frame, node.index)
        if frame.module.traits.keys_are_attributes:
            self.note_use(frame, node, holders, "container")
            return join(self.get_attribute(frame, node, holders, key) for key in keys_of(index))
        found, holders = self.special(frame, node, holders, "__getitem__", index)
        self.note_use(frame, node, holders, "container")
        if (node.index.kind, node.index.value) == ("other", "slice"):
            return join([found, self.combined(frame, node, [holders])])
        return join([found, self.read(holders, keys_of(index))])

    def iterate(self, frame: Frame, node: Node, value: Value) -> Value:
        iterators, value = self.special(frame, node, value, "__iter__")
        following, iterators = self.special(frame, node, iterators, "__next__")
        self.note_use(frame, node, value, "container")
        maps = {thing: ref for thing, ref in value.items() if thing.kind == "map"}
        others = {thing: ref for thing, ref in value.items() if thing not in maps}
        return join([following, self.members(iterators), self.members(others), self.items(frame, node, maps)])

    def on_sequence(self, frame: Frame, node: Node) -> Value:
        thing = self.new(frame, node, node.value)
        has_rest = node.value == "set"
        for position, child in enumerate(node):
            has_rest = has_rest or child.kind == "spread"
            member = self.evaluate(frame, child)
            member = self.hashed(frame, child, member) if node.value == "set" else member
            self.heap.put(thing, ANY if has_rest else position, stepped(member, frame.at(node)), child)
        return one(thing)

    def on_spread(self, frame: Frame, node: Node) -> Value:
        value = self.evaluate(frame, node.source)
        return self.read(value) if node.value == "**" else self.iterate(frame, node, value)

    def on_dict(self, frame: Frame, node: Node) -> Value:
        thing = self.new(frame, node, "dict")
        for position, part in enumerate(node):
            if part.kind == "spread":
                later = [
                    pair.index.value for pair in node.children[position:] if pair.index.kind == "constant"
                ]
                self.copy_into(frame, node, thing, self.evaluate(frame, part.source), later)
            elif part.kind == "function":
                self.heap.put(thing, part.value, self.evaluate(frame, part))
            else:
                self._add_pair(frame, part, one(thing))
        return one(thing)

    def _add_pair(self, frame: Frame, pair: Node, holder: Value) -> None:
        index, member = self.evaluate(frame, pair.index), self.evaluate(frame, pair.source)
        for thing in holder:
            self.heap.put(thing, KEYS, self.hashed(frame, pair, index))
            for key in keys_of(index):
                self.heap.put(thing, key, stepped(member, frame.at(pair.parent or pair)), pair)

    def on_comprehension(self, frame: Frame, node: Node) -> Value:
        result = one(self.new(frame, node, "view" if node.value == "generator" else node.value))
        next(iter(result)).signs.add("copy")
        self._comprehend(frame, node, 1, result)
        return result

    def _comprehend(self, frame: Frame, node: Node, position: int, result: Value) -> None:
        element = node.children[0]
        if frame.variables is None:
            return
        if position < len(node.children):
            loop, start = node.children[position], frame.variables
            for member in self.turns(frame, loop):
                frame.variables = merged(start)
                self.bind(frame, loop.target, member, loop)
                for condition in loop.body:
                    frame.variables = self.narrowing.branches(frame, condition)[0]
                self._comprehend(frame, node, position + 1, result)
            frame.variables = start
        elif element.kind == "pair":
            self._add_pair(frame, element, result)
        else:
            member = self.evaluate(frame, element)
            member = self.hashed(frame, element, member) if node.value == "set" else member
            self.heap.put(next(iter(result)), ANY, stepped(member, frame.at(node)), node)

    def on_conditional(self, frame: Frame, node: Node) -> Value:
        values, ends = [], []
        for branch, variables in zip(
            (node.body, node.orelse), self.narrowing.branches(frame, node.test), strict=True
        ):
            frame.variables = variables
            if variables is not None:
                values.append(self.evaluate(frame, branch))
                ends.append(frame.variables)
        frame.variables = merged(*ends)
        return join(values)

    def on_boolean(self, frame: Frame, node: Node) -> Value:
        values, ends = [], []
        for operand in node:  # it may stop after any of them
            values.append(self.evaluate(frame, operand))
            ends.append(merged(frame.variables))
        frame.variables = merged(*ends)
        if node.value != "and":
            return join(values)
        # An earlier operand is the result only when it is false, which in Python an empty container is.
        doubt = frame.at(node, f"`{frame.module.excerpt(node)}` gives its first operand when that is empty.")
        may_be_false = frame.module.traits.empty_is_false
        empties = (
            {t: r._replace(doubt=doubt) for t, r in v.items() if may_be_false and t.kind != "instance"}
            for v in values[:-1]
        )
        return join([values[-1], ATOM, *empties])

    def on_binary(self, frame: Frame, node: Node) -> Value:
        left, right = (self.evaluate(frame, operand) for operand in node)
        if node.value not in _OPERATORS or not frame.module.traits.overloads_operators:
            return ATOM
        found, others = self.special(frame, node, left, f"__{_OPERATORS[node.value]}__", right)
        found = join([found, self.special(frame, node, right, f"__r{_OPERATORS[node.value]}__", left)[0]])
        left = others
        if node.value not in _CONTAINER_OPERATORS:
            return join([found, ATOM])
        if node.value != "*" and any(side and all(t.kind in INERT for t in side) for side in (left, right)):
            self.note_use(frame, node, join([left, right]), "scalar")
            return join([found, ATOM])
        result = self.combined(frame, node, [left] if node.value == "-" else [left, right])
        for thing in self.read(result) if node.value == "*" else ():
            thing.holders.add("many times")
        return join([found, result])

    def combined(self, frame: Frame, node: Node, operands: list[Value]) -> Value:
        """A new container of the same kind, with the members of them all."""
        everything = join(operands)
        kinds = {thing.kind for thing in everything} & {*CONTAINERS, "unknown"}
        results = [ATOM] if any(thing.kind in INERT for thing in everything) else []
        for kind in sorted(kinds - {"unknown"} or kinds):
            thing = self.new(frame, node, {"view": "set", "proxy": "dict"}.get(kind, kind))
            sources = {t: ref for t, ref in everything.items() if t.kind not in INERT}
            if kind in MAPPINGS:
                self.copy_into(frame, node, thing, sources)
                if len(operands) == 2:
                    replaced = [key for other in operands[1] for key in other.slots if key not in (ANY, KEYS)]
                    self.note_rewrite(frame, node, one(thing), replaced)
            else:
                thing.signs.add("copy")
                self.heap.put(thing, ANY, stepped(self.read(sources), frame.at(node)), node)
            results.append(one(thing))
        return join(results)

    def on_assign(self, frame: Frame, node: Node) -> Value:
        if not node.source:
            return ATOM
        value = self.evaluate(frame, node.source)
        if node.value in ("||=", "??=", "&&="):
            value = join([self.evaluate(frame, node.target), value])
        elif node.value not in ("=", ":="):
            value = self._augmented(frame, node, value)
        if node.target.kind == node.source.kind == "sequence":
            self._bind_together(frame, node, value)
        else:
            self.bind(frame, node.target, value, node)
        return value

    def _bind_together(self, frame: Frame, node: Node, value: Value) -> None:
        """In `self.a, old = [], self.a` the names come first, so that they are seen to be let go."""
        if any(part.kind == "spread" for part in (*node.target, *node.source)):
            self.bind(frame, node.target, value, node)
            return
        for position, part in sorted(enumerate(node.target), key=lambda entry: entry[1].kind != "name"):
            self.bind(frame, part, self.read(value, [position]), node)

    def _augmented(self, frame: Frame, node: Node, value: Value) -> Value:
        held = self.evaluate(frame, node.target)
        if not frame.module.traits.overloads_operators:
            return ATOM
        word = _OPERATORS.get(node.value.removesuffix("="))
        for name in (f"__i{word}__", f"__{word}__"):
            held = join([held, self.special(frame, node, held, name, value)[0]])
        growing = {t: ref for t, ref in held.items() if t.kind not in (*INERT, "tuple")}
        if node.value in ("+=", "|=", "^=") and not all(thing.kind in INERT for thing in value):
            self.write(frame, node, growing, [ANY], self.read(value))
        for thing in self.read(held) if node.value == "*=" else ():
            thing.holders.add("many times")
        tuples = {thing: ref for thing, ref in held.items() if thing.kind == "tuple"}
        return join([growing, self.combined(frame, node, [tuples, value]) if tuples else {}, ATOM])

    def on_function(self, frame: Frame, node: Node) -> Value:
        closure = self.new(frame, node, "function")
        closure.data = (frame.module, node, frame)
        self.heap.put(closure, "receiver", frame.receiver)
        return one(closure)

    def on_yield(self, frame: Frame, node: Node) -> Value:
        value = self.evaluate(frame, node.source)
        frame.yielded.append((node, self.iterate(frame, node, value) if node.value else value))
        if len(frame.context) > 1 or node.value:
            return self.unknown(frame, node, {})
        sent = frame.at(node, f"what is sent to `{frame.entry}`")
        return {thing: Ref((sent,)) for thing in self.annotations.value(None, node, "caller", sent)}

    def on_await(self, frame: Frame, node: Node) -> Value:
        return self.evaluate(frame, node.source)

    on_cast = on_keyword = on_await
