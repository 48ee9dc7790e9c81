"""Tags that the new code emits and that their dispatcher passes over."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from demur.engines.ledger.tags import (
    Dispatcher,
    Emission,
    Tag,
    dispatchers,
    emissions,
    family,
    sends,
    spellings,
)
from demur.engines.migrations.reading import migration_at
from demur.model import bodies
from demur.model.counterparts import plain, traits_of
from demur.model.edits import Edits
from demur.model.effects import own_function
from demur.model.names import defined_as
from demur.model.pairing import likeness
from demur.model.project import Project
from demur.syntax.module import Module
from demur.syntax.node import Node

#: Each costs a search of the repository, and each file found is parsed.
_MOST_TAGS, _MOST_SIBLINGS, _MOST_FILES = 40, 8, 12
#: The share of the other tags that a dispatcher must handle to be theirs.
_COVERS = 0.5
_LIKE_AN_ARM = 0.25


class Unhandled(NamedTuple):
    emission: Emission
    dispatcher: Dispatcher
    #: The tags of the same family that it does handle.
    handled: list[Tag]
    #: It has a case for each tag of the family but the new ones.
    was_complete: bool


class Variants:
    def __init__(self, edits: Edits) -> None:
        self._base, self._head = edits.base, edits.head
        changed = edits.of("source")
        self._old = [edit.old for edit in changed if edit.old]
        self._new = [edit.new for edit in changed if edit.new]
        self._dispatchers: dict[Module, list[Dispatcher]] = {}
        self._emissions: dict[Module, list[Emission]] = {}
        self._had = {emission.tag for emission in self._emitted(self._old)}
        #: One emission of each tag that is newly emitted, or that has lost a case.
        self.suspects = list(self._suspects().values())[:_MOST_TAGS]

    def _emitted(self, modules: Iterable[Module]) -> Iterator[Emission]:
        for module in modules:
            if module not in self._emissions:
                self._emissions[module] = list(emissions(module))
            yield from self._emissions[module]

    def _dispatching(self, modules: Iterable[Module]) -> Iterator[Dispatcher]:
        for module in modules:
            if module not in self._dispatchers:
                self._dispatchers[module] = list(dispatchers(module))
            yield from self._dispatchers[module]

    def _suspects(self) -> dict[Tag, Emission]:
        found: dict[Tag, Emission] = {}
        for emission in self._emitted(self._new):
            if emission.tag not in self._had:
                found.setdefault(emission.tag, emission)
        before, after = (
            {
                tag
                for d in self._dispatching(side)
                if side is self._new or not _is_only_data(d)
                for tag in d.tags
            }
            for side in (self._old, self._new)
        )
        #: The tags whose case the change took away.
        self.uncased = before - after
        for tag in sorted(self.uncased)[:_MOST_TAGS]:
            for emission in self._emitted(_mentioning(self._head, tag)):
                if emission.tag == tag:
                    found.setdefault(tag, emission)
        return found

    def unhandled(self) -> Iterator[Unhandled]:
        for emission in self.suspects:
            tag = emission.tag
            if found := self._passed_over(emission, self._siblings(emission)) or self._by_value(emission):
                if tag not in self.uncased and self._had & self._aliases(tag):
                    continue  # a literal gave way to the constant that holds it
                is_old_news = tag not in self.uncased and any(
                    old.tag == tag for old in self._emitted(_mentioning(self._base, tag))
                )
                if not is_old_news or not self._handlers(tag):
                    yield found

    def _handlers(self, tag: Tag) -> list[Dispatcher]:
        aliases = self._aliases(tag)
        return [d for d in self._dispatching(_mentioning(self._head, tag)) if d.tags & aliases]

    def _aliases(self, tag: Tag) -> set[Tag]:
        """A string and the constant or member that holds it are one tag."""
        found = {tag, Tag("", tag.name), Tag("", self._spellings(tag).get(tag.name, tag.name))}
        for module in _mentioning(self._head, tag):
            for node in module.nodes("assign"):
                is_constant = node.source.is_string and not node.enclosing("function")
                if is_constant and tag.name in (node.target.last_name, node.source.value):
                    name, owner = node.target.last_name, node.enclosing("class").value
                    found |= (
                        {Tag("", node.source.value), Tag(owner, name)}
                        if name not in ("type", "kind")
                        else set()
                    )
        return found

    def _siblings(self, emission: Emission) -> set[Tag]:
        tag = emission.tag
        declaring = self._new if not tag.owner else [*self._new, *_mentioning(self._head, tag)]
        declared = {sibling for module in declaring for sibling in family(module, tag)}
        if len(declared) < 2:
            declared = {sibling for m in _mentioning(self._head, tag) for sibling in family(m, tag)}
        if len(declared) > 1 or tag.owner not in ("", "class"):
            return declared - {tag} if tag in declared else set()
        same_channel = (
            e
            for e in self._emitted([emission.module, *self._new, *self._old])
            if e.channel == emission.channel and _is_same_emitter(e, emission)
        )
        near = {e.tag for e in same_channel if e.tag.owner == tag.owner} - {tag}
        return near or self._sent_the_same_way(emission) - {tag}

    def _spellings(self, tag: Tag) -> dict[str, str]:
        modules = [*_mentioning(self._head, tag), *self._new] if tag.owner not in ("", "class") else []
        return {name: text for module in modules for name, text in spellings(module, tag.owner).items()}

    def _by_value(self, emission: Emission) -> Unhandled | None:
        """The dispatcher may spell out the strings that an enum's members stand for."""
        texts = self._spellings(emission.tag)
        siblings = {Tag("", text) for name, text in texts.items() if name != emission.tag.name}
        return (
            self._passed_over(emission, siblings)
            if emission.tag.name in texts and len(siblings) > 1
            else None
        )

    def _sent_the_same_way(self, emission: Emission) -> set[Tag]:
        """What untouched files give to the same method of the same object, such as `bus.emit`."""
        sender = _sender(emission)
        paths = self._head.paths_mentioning([f"{sender}("]) if "." in sender else []
        modules = self._head_modules(
            [path for path in paths if self._head.roles.of(path) == "source"][:_MOST_FILES]
        )
        alike = (e for e in self._emitted(modules) if e.channel == emission.channel and _sender(e) == sender)
        return {e.tag for e in alike if e.tag.owner == emission.tag.owner and _is_same_emitter(e, emission)}

    def _passed_over(self, emission: Emission, siblings: set[Tag]) -> Unhandled | None:
        votes: Counter[str] = Counter()
        for sibling in sorted(siblings, key=lambda sibling: (-len(sibling.name), sibling))[:_MOST_SIBLINGS]:
            votes.update(_paths(self._head, sibling))
        least = max(1, _COVERS * min(len(siblings), _MOST_SIBLINGS))
        paths = [path for path, count in votes.most_common(_MOST_FILES) if count >= least]
        older = siblings - {new.tag for new in self.suspects}
        candidates = [
            Unhandled(emission, dispatcher, sorted(dispatcher.tags & siblings), older <= dispatcher.tags)
            for dispatcher in self._dispatching(self._head_modules(paths))
            if _belongs_to(dispatcher, siblings) and _is_meant_for(dispatcher, emission)
            if not (siblings <= dispatcher.tags and _ends_in_the_last_case(dispatcher, emission))
            if not (_throws_its_field(dispatcher, emission) or _default_does_the_work(dispatcher))
            if not migration_at(self._head, dispatcher.module.path)  # it lists the kinds of its day
        ]
        if not candidates:
            return None
        aliases = self._aliases(emission.tag)
        candidates = [found for found in candidates if not _knows(found.dispatcher, aliases)]
        if self._handlers(emission.tag):
            # Some code handles it, so only a dispatcher that was complete is expected to.
            sent = {e.tag for e in self._emitted(self._head_modules(paths))} & siblings
            candidates = [
                found
                for found in candidates
                if (
                    len(found.handled) > 1
                    and set(found.handled) >= (siblings if len(sent) < 2 else sent)
                    and found.dispatcher.node.kind != "call"
                )
                or (defined_as(found.dispatcher.node) == "isinstance" and set(found.handled) >= siblings)
                if not _delegates(found.dispatcher, self._head)
                if not found.dispatcher.node.contains(emission.node)
            ]
        return max(candidates, key=lambda found: len(found.handled), default=None)

    def _head_modules(self, paths: list[str]) -> list[Module]:
        return [module for path in paths if (module := self._head.module(path))]


def _sender(emission: Emission) -> str:
    call = emission.node.enclosing("call", "function")
    return call.callee.dotted if sends(defined_as(call)) else ""


def _paths(project: Project, tag: Tag) -> list[str]:
    spelt = (
        [tag.name]
        if tag.owner or tag.name.isupper() or len(tag.name) > 5
        else [f'"{tag.name}"', f"'{tag.name}'", f"{tag.name}:"]
    )
    return [path for path in project.paths_mentioning(spelt) if project.roles.of(path) == "source"]


def _mentioning(project: Project, tag: Tag) -> list[Module]:
    return [module for path in _paths(project, tag)[:_MOST_FILES] if (module := project.module(path))]


def _is_only_data(dispatcher: Dispatcher) -> bool:
    """Whether it is a table with a row that holds no code."""
    return dispatcher.node.kind == "dict" and not all(
        row.kind == "function" or row.source.kind == "function" or row.source.dotted
        for row in dispatcher.node
    )


def _is_same_emitter(one: Emission, other: Emission) -> bool:
    """`this.emit` in two classes is two emitters, each with its own listeners."""
    are_own = all(_sender(each).rpartition(".")[0] in ("this", "self") for each in (one, other))
    return not are_own or one.node.enclosing("class").value == other.node.enclosing("class").value


def _default_does_the_work(dispatcher: Dispatcher) -> bool:
    """Whether every case of a switch, the default too, gives the same values to a call."""
    cases = (
        [case for case in dispatcher.node.body if case.body.children]
        if dispatcher.node.kind == "switch"
        else []
    )
    given = [
        {tuple(a.shape for a in call.arguments) for call in case.body.find("call") if call.arguments}
        for case in cases
    ]
    has_default = any(not case.target and not any(case.find("raise")) for case in cases)
    if not (has_default and len(cases) > 1):
        return False
    subject = {(part.shape,) for part in dispatcher.node.test.walk()}  # which a default also just reports
    return bool(set.intersection(*given) - subject)


def _belongs_to(dispatcher: Dispatcher, siblings: set[Tag]) -> bool:
    shared = len(dispatcher.tags & siblings)
    node = dispatcher.node
    if _is_only_data(dispatcher) and (shared < len(siblings) or not any(t.owner for t in siblings)):
        return False
    if shared == 1 < min(len(siblings), len(dispatcher.tags - siblings)):
        return False  # two vocabularies that have one word in common
    is_plain = node.kind == "switch" or shared > 1 or (len(siblings) == 1 and len(dispatcher.tags) > 1)
    if node.kind == "dict" and 2 * shared < len(dispatcher.tags) and not _is_looked_up(dispatcher):
        return False  # a record that has fields of those names
    return is_plain and shared >= max(1, _COVERS * len(siblings))


def _is_looked_up(table: Dispatcher) -> bool:
    """Whether its file takes an entry of it by a key that is computed."""
    name, module = table.node.enclosing("assign").target.last_name, table.module
    keys = [n.index for n in module.nodes("subscript") if n.source.last_name == name]
    gets = (c for c in module.nodes("call") if (c.callee.source.last_name, c.last_name) == (name, "get"))
    keys += (key for call in gets for key in call.arguments[:1])
    return bool(name) and any(key.kind != "constant" for key in keys)


def _is_meant_for(dispatcher: Dispatcher, emission: Emission) -> bool:
    """A few tests on a result leave its other kinds to the code after them, and that is no oversight."""
    if dispatcher.node.kind != "compare":
        return True
    function = dispatcher.node.enclosing("function")
    last = function.body.children[-1] if function.body.children else function
    while last.kind == "if" and last.orelse.children:
        last = last.orelse.children[-1]
    if last.kind == "raise" or (
        last.kind == "return" and last.source.dotted in (p.value for p in function.params if p.value)
    ):
        return True  # it refuses the rest, or it is a reducer
    holder = emission.node.enclosing("call", "yield", "function", "class")
    is_sent = holder.kind in ("yield", "class") or (holder.kind == "call" and sends(defined_as(holder)))
    computes_the_rest = last.kind == "return" and last.source.kind not in ("constant", "empty", "name")
    return bool(is_sent or emission.tag.owner) and not computes_the_rest


def _ends_in_the_last_case(dispatcher: Dispatcher, emission: Emission) -> bool:
    """Whether the code that the tests leave over does as their arms do, and so is the one remaining case."""
    node = dispatcher.node
    arms: list[Node] = []
    if node.kind == "switch":
        rest = [step for case in node.body if not case.target for step in case.body]
    else:
        statement = node.enclosing("if", "function")
        rest = list(statement.parent.children) if statement.kind == "if" and statement.parent else []
        rest = rest[rest.index(statement) :] if rest else []
        while rest and rest[0].kind == "if" and traits_of([rest[0].test]) & _spelt(dispatcher):
            arms.append(rest[0].body)
            leaves = any(step.kind in ("return", "raise", "continue") for step in rest[0].body)
            rest = list(rest[0].orelse) or (rest[1:] if leaves else [])
    work = traits_of(step for step in rest if step.kind != "raise" and not bodies.is_logging(step))
    names_it = bool(work & traits_of([emission.node]) & {repr(emission.tag.name), plain(emission.tag.name)})
    is_like_an_arm = any(likeness(work, traits_of([arm])) >= _LIKE_AN_ARM for arm in arms)
    return names_it or is_like_an_arm


def _throws_its_field(dispatcher: Dispatcher, emission: Emission) -> bool:
    """Whether its function ends by throwing an error that this variant carries."""
    fields = {pair.index.value for pair in emission.node.enclosing("dict") if pair.kind == "pair"}
    last = dispatcher.node.enclosing("function").body.children[-1:]
    return any(s.kind == "raise" and s.source.kind == "attribute" and s.source.value in fields for s in last)


def _spelt(dispatcher: Dispatcher) -> set[str]:
    return {spelling for tag in dispatcher.tags for spelling in (repr(tag.name), plain(tag.name))}


def _knows(dispatcher: Dispatcher, aliases: set[Tag]) -> bool:
    """It handles the tag, or the function around it deals with the tag in some other way."""
    if dispatcher.tags & aliases:
        return True
    names = {alias.name for alias in aliases}
    function = dispatcher.node.enclosing("function")
    is_chain = dispatcher.node.kind in ("switch", "compare", "call")
    mentions = (n for n in function.find("constant", "attribute", "name") if is_chain and n.value in names)
    # A variable that happens to be spelt like the tag is not the tag.
    return any(_is_tested(node) and (node.is_string or node.value[:1].isupper()) for node in mentions)


def _is_tested(node: Node) -> bool:
    return any(a.kind in ("compare", "case") and not a.body.contains(node) for a in node.ancestors())


def _delegates(dispatcher: Dispatcher, project: Project) -> bool:
    """What it does not handle goes on to other code."""
    node = dispatcher.node
    subject = node.test if node.kind == "switch" else node
    names = {name.value for name in subject.find("name")}
    if node.kind == "switch":
        rest = [case.body for case in node.body if not case.target]
    else:
        chain = node.enclosing("if")
        while len(chain.orelse.children) == 1 and chain.orelse.children[0].kind == "if":
            chain = chain.orelse.children[0]
        rest = [chain.orelse]
    rest += node.enclosing("function").body.children[-1:] if not any(part.children for part in rest) else []
    calls = (
        call
        for part in rest
        if part.kind not in ("switch", "if", "raise", "loop")
        for call in part.find("call")
    )
    return any(any(a.dotted in names for a in c.arguments) and not _only_objects(c, project) for c in calls)


def _only_objects(call: Node, project: Project) -> bool:
    """Whether a call only logs or refuses what it is given."""
    if helper := own_function(call, project):
        return all(step.kind == "raise" for step in bodies.working_statements(helper))
    is_raised = bool(call.enclosing("raise"))
    return is_raised or bodies.is_logging(call) or "never" in defined_as(call).lower()
