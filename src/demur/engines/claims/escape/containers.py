"""What the methods of built-in containers do with references."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from demur.engines.claims.escape.expressions import Expressions
from demur.engines.claims.escape.heap import (
    ANY,
    ATOM,
    INERT,
    KEYS,
    MAPPINGS,
    Value,
    detached,
    doubted,
    join,
    keys_of,
)
from demur.engines.claims.escape.memory import Frame
from demur.syntax.node import EMPTY, Node


class Call(NamedTuple):
    frame: Frame
    node: Node
    positional: list[Value]
    named: dict[str, Value]
    #: What `*` and `**` may add at any place.
    rest: Value

    def at(self, position: int) -> Value:
        return self.positional[position] if position < len(self.positional) else self.rest

    @property
    def everything(self) -> Value:
        return join([*self.positional, *self.named.values(), self.rest])

    def given(self, *arguments: Value) -> Call:
        return Call(self.frame, self.node, list(arguments), {}, {})


def models(**groups: str) -> dict[str, str]:
    return {name: model for model, names in groups.items() for name in names.split()}


#: The model of each method of a built-in container.
METHODS = models(
    get="get __getitem__ at",
    pop="pop popleft shift",
    popitem="popitem",
    append="append appendleft add insert push unshift put put_nowait",
    extend="extend extendleft",
    update="update",
    setdefault="setdefault",
    set="set __setitem__",
    copy="copy",
    combine="union difference intersection symmetric_difference slice concat toSorted toReversed",
    keys="keys",
    values="values elements",
    items="items entries",
    most_common="most_common",
    iter="__iter__ __reversed__",
    remove="remove discard clear delete __delitem__ difference_update intersection_update",
    reorder="sort reverse rotate move_to_end",
    ask="count index issubset issuperset isdisjoint total __len__ __contains__ __eq__ __repr__ has includes"
    " indexOf join toString some every findIndex forEach",
    find="find findLast",
    select="filter",
    transform="map",
    flatten="flatMap",
    fold="reduce reduceRight",
    splice="splice",
)
CHANGES = {"pop", "popitem", "append", "extend", "update", "setdefault", "set", "remove", "reorder", "splice"}
_PATTERN_METHODS = {"search", "match", "fullmatch", "findall", "finditer", "sub"}
TEXT_METHODS = (
    _PATTERN_METHODS
    | set(dir(str)) - set(dir(list))
    | {"decode", "toLowerCase", "toUpperCase", "trim", "toFixed"}
)
_SPLITTERS = ("split", "rsplit", "splitlines")


class Containers(Expressions):
    @abstractmethod
    def invoke(self, call: Call, callee: Value) -> Value: ...

    def call_unknown(self, call: Call, receiver: Value) -> Value:
        frame, node = call.frame, call.node
        how = f"is passed to `{frame.module.excerpt(node.callee or node)}`, which cannot be followed"
        given = {thing: ref for thing, ref in call.everything.items() if thing.kind != "self"}
        self.hand_out(frame, node, given, how, is_sure=False)
        return self.unknown(frame, node, join([call.everything, receiver]))

    def call_text_method(self, call: Call, name: str) -> Value:
        return self._new(call, "list", ATOM) if name in _SPLITTERS else ATOM

    def call_container_method(self, call: Call, receiver: Value, name: str) -> Value:
        self.note_use(call.frame, call.node, receiver, "mutated" if METHODS[name] in CHANGES else "container")
        model: Callable[[Call, Value], Value] = getattr(self, f"_do_{METHODS[name]}")
        return model(call, receiver)

    def _new(self, call: Call, kind: str, members: Value) -> Value:
        made = self.container(call.frame, call.node, kind, members)
        next(iter(made)).signs.add("copy")
        return made

    def _members(self, call: Call, position: int) -> Value:
        return self.iterate(call.frame, call.node, call.at(position))

    def _apply(self, call: Call, function: Value, *arguments: Value) -> Value:
        return self.invoke(call.given(*arguments), function)

    def _fill(self, call: Call, holders: Value, *, replaces: bool = False) -> None:
        """What `dict(...)` and `update(...)` put in."""
        frame, node = call.frame, call.node
        source = call.positional[0] if call.positional else {}
        self.note_use(frame, node, source, "container")
        mappings = {
            t: ref for t, ref in source.items() if t.kind in (*MAPPINGS, "unknown", "instance", "self")
        }
        looked_up, mappings = self.special(frame, node, mappings, "__getitem__", ATOM)
        listed = {
            thing: ref for thing, ref in source.items() if thing.kind in ("list", "tuple", "view", "set")
        }
        staged = self.new(frame, node, "dict", "staged")
        self.copy_into(frame, node, staged, mappings, call.named)
        self.heap.put(staged, ANY, join([looked_up, call.rest]))
        for pair, ref in self.members(listed).items():
            for key in keys_of(self.read({pair: ref}, [0])):
                self.heap.put(staged, key, self.read({pair: ref}, [1]))
        for name, value in call.named.items():
            self.heap.put(staged, name, value)
        for holder in holders if replaces else ():
            holder.signs.add("copy")
        if not replaces:
            self.note_rewrite(
                frame, node, holders, [k for k, v in staged.slots.items() if v and k is not KEYS]
            )
        for key, value in list(staged.slots.items()):
            self.write(frame, node, holders, [key], value)

    def _do_get(self, call: Call, receiver: Value) -> Value:
        found = self.read(receiver, keys_of(call.at(0)))
        return join([found, *call.positional[1:], *call.named.values(), ATOM])

    def _do_pop(self, call: Call, receiver: Value) -> Value:
        keys = keys_of(call.at(0))
        self._do_reorder(call.given(), receiver)
        taken = self.read(receiver, keys)
        self.replace_slot(call.frame, call.node, call.node.callee.source, receiver, keys)
        self.note_removal(call.frame, call.node, taken)
        # What is taken from a copy, or from a list of things to visit, is still in the attribute.
        others = [thing for thing, ref in receiver.items() if not ref.trail and thing.kind not in INERT]
        if not others:
            taken = detached(taken)
        elif any(thing.holders and "copy" not in thing.signs for thing in others):
            taken = doubted(taken, self.may_take_out(call.frame, call.node))
        return join([taken, *call.positional[1:], *call.named.values()])

    def _do_popitem(self, call: Call, receiver: Value) -> Value:
        return self.pair(
            call.frame, call.node, [self.read(receiver, [KEYS]), self._do_pop(call.given(), receiver)]
        )

    def _do_append(self, call: Call, receiver: Value) -> Value:
        name = call.node.callee.last_name
        is_hashed = name == "add" and call.frame.module.language == "python"
        for thing, ref in receiver.items():
            thing.signs |= {"reordered"} if name not in ("append", "push") else set()
            added = (
                self.hashed(call.frame, call.node, call.everything)
                if is_hashed and thing.kind == "set"
                else call.everything
            )
            self.write(call.frame, call.node, {thing: ref}, [ANY], added)
        return ATOM

    def _do_extend(self, call: Call, receiver: Value) -> Value:
        self.write(call.frame, call.node, receiver, [ANY], self._members(call, 0))
        return ATOM

    def _do_update(self, call: Call, receiver: Value) -> Value:
        sets = {thing: ref for thing, ref in receiver.items() if thing.kind == "set"}
        members = self.iterate(call.frame, call.node, call.everything) if sets else {}
        self.write(call.frame, call.node, sets, [ANY], self.hashed(call.frame, EMPTY, members))
        self._fill(call, {thing: ref for thing, ref in receiver.items() if thing not in sets})
        return ATOM

    def _do_setdefault(self, call: Call, receiver: Value) -> Value:
        self._do_set(call, receiver)
        return self.read(receiver, keys_of(call.at(0)))

    def _do_set(self, call: Call, receiver: Value) -> Value:
        self.write(call.frame, call.node, receiver, keys_of(call.at(0)), call.at(1) or ATOM)
        self.write(call.frame, call.node, receiver, [KEYS], self.hashed(call.frame, call.node, call.at(0)))
        return ATOM if (call.node.parent or EMPTY).kind == "block" else receiver

    def _do_copy(self, call: Call, receiver: Value) -> Value:
        return self.shallow_copy(call.frame, call.node, receiver)

    def _do_combine(self, call: Call, receiver: Value) -> Value:
        adds = call.node.callee.last_name in ("union", "symmetric_difference", "concat")
        return self.combined(call.frame, call.node, [receiver, call.everything if adds else {}])

    def _do_keys(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "view", self.read(receiver, [KEYS]))

    def _do_values(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "view", self.read(receiver))

    def _do_items(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "view", self.items(call.frame, call.node, receiver))

    def _do_most_common(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "list", self.items(call.frame, call.node, receiver))

    def _do_iter(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "view", self.members(receiver))

    def _do_remove(self, call: Call, receiver: Value) -> Value:
        self._do_reorder(call.given(), receiver)
        self.note_removal(call.frame, call.node, self.read(receiver))
        self.note_rewrite(call.frame, call.node, receiver, [ANY])
        if call.node.callee.last_name == "clear":
            self.note_clearing(call.frame, call.node, receiver)
        return ATOM

    def _do_reorder(self, call: Call, receiver: Value) -> Value:
        for thing in receiver:
            thing.signs |= {"reordered", "mutated"} if thing.kind != "unknown" else set()
        self._visit(call, receiver)
        return receiver if call.frame.module.language == "typescript" else ATOM

    def _visit(self, call: Call, receiver: Value) -> Value:
        """Call the function that a method is given on each member."""
        first = call.named.get("key") or (call.at(0) if call.frame.module.language == "typescript" else {})
        takes_function = call.node.callee.last_name not in ("has", "includes", "indexOf", "join", "delete")
        return self._apply(call, first, self.read(receiver), ATOM) if first and takes_function else {}

    def _do_ask(self, call: Call, receiver: Value) -> Value:
        self._visit(call, receiver)
        return ATOM

    def _do_find(self, call: Call, receiver: Value) -> Value:
        self._visit(call, receiver)
        return self.read(receiver)

    def _do_select(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "list", self._do_find(call, receiver))

    def _do_transform(self, call: Call, receiver: Value) -> Value:
        return self._new(call, "list", self._visit(call, receiver))

    def _do_flatten(self, call: Call, receiver: Value) -> Value:
        results = self._visit(call, receiver)
        lists = {thing: ref for thing, ref in results.items() if thing.kind in ("list", "unknown")}
        others = {thing: ref for thing, ref in results.items() if thing.kind != "list"}
        return self._new(call, "list", join([self.read(lists), others]))

    def _do_fold(self, call: Call, receiver: Value) -> Value:
        """The total is kept in the heap, so that later rounds feed it back in."""
        members, total = self.members(receiver), self.new(call.frame, call.node, "cell", "total")
        self.heap.put(total, ANY, call.at(1) or members)
        self.heap.put(total, ANY, self._apply(call, call.at(0), dict(total.slots[ANY]), members))
        return dict(total.slots[ANY])

    def _do_splice(self, call: Call, receiver: Value) -> Value:
        taken = self._do_pop(call.given(), receiver)
        self.write(call.frame, call.node, receiver, [ANY], join([*call.positional[2:], call.rest]))
        return self._new(call, "list", taken)
