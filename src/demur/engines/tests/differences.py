"""What became of each old test's checks: kept, lost, loosened or aimed at something else."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from demur.core.findings import Related
from demur.engines.tests.changes import SuiteChange
from demur.engines.tests.libraries import exported_name
from demur.engines.tests.model import Test
from demur.engines.tests.python_tests import is_skip
from demur.engines.tests.quoting import contrasted_code, written
from demur.engines.tests.reading import Check, Reading, Step
from demur.engines.tests.source_change import SourceChange
from demur.engines.tests.strength import CheckComparer, Shift, lists_every_call, spells_out_the_message
from demur.engines.tests.terms import Term
from demur.model.edits import Edits


class Difference(NamedTuple):
    kind: Literal["deleted", "disabled", "weakened", "changed"]
    test: Test
    #: Completes "The test ...".
    what: str
    old: Related
    new: Related | None = None
    #: The old check that is lost, or has a looser heir.
    check: Check | None = None
    heir: Check | None = None


class SuiteDifferences:
    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.suite = SuiteChange(edits)

    @property
    def source(self) -> SourceChange:
        return self.suite.source

    @cached_property
    def _comparer(self) -> CheckComparer:
        return CheckComparer(self.edits, self.source)

    @cached_property
    def all(self) -> list[Difference]:
        return [found for test in self.suite.touched if not test.disabled for found in self._of(test)]

    @cached_property
    def gained(self) -> Reading:
        """What the added and edited tests check and do that they did not before."""
        predecessor = {new: old for old, new in self.suite.successor.items()}
        gained = Reading()
        for test in self.suite.written:
            if not test.disabled:
                old = self.suite.reading(predecessor[test]) if test in predecessor else Reading()
                had = {check.key for check in old.live}
                gained.checks += [check for check in self.suite.reading(test).live if check.key not in had]
                gained.steps += self.suite.reading(test).steps
        return gained

    @cached_property
    def _gained_keys(self) -> set[Hashable]:
        return {c.key for c in self.gained.checks} | {step.term.key for step in self.gained.steps}

    @cached_property
    def _gained_by_subject(self) -> dict[int, list[Check]]:
        index = defaultdict(list)
        for check in self.gained.checks:
            index[check.subject.key].append(check)
        return index

    @cached_property
    def _by_literal(self) -> dict[int, list[Test]]:
        """Every new test that runs, edited or not, under each literal and called name in it."""
        index: dict[int, list[Test]] = defaultdict(list)
        for test in self.suite.new:
            for mark in () if test.disabled else _literals_and_calls(test):
                index[mark].append(test)
        return index

    def only_expects_otherwise(self, test: Test) -> bool:
        """Whether a test does and looks at just what it did, as tightly, and at most wants other values."""

        def outline(test: Test) -> object:
            reading = self.suite.reading(test)
            checks = Counter((c.subject.key, c.relation, c.tolerance, c.condition) for c in reading.live)
            return checks, [step.term.key for step in reading.steps]

        is_tight = all(found.kind == "changed" for found in self.all if found.test is test)
        return is_tight and outline(test) == outline(self.suite.successor.get(test, test))

    def is_superseded(self, test: Test) -> bool:
        """Whether all that a test has lost is refusals of calls that the change's tests now see succeed."""
        new = self.suite.successor.get(test)
        old, now = self.suite.reading(test).live, self.suite.reading(new).live if new else []
        kept = [_hallmarks(check.subject) for check in now if check.relation == "raises"]
        lost = [c for c in old if c.relation == "raises" and _hallmarks(c.subject) not in kept]
        others = [
            len({c.node for c in side if c.relation != "raises" and c.subject.kind != "aspect"})
            for side in (old, now)
        ]
        if not lost or (new and new.disabled) or others[1] < others[0]:
            return False
        return all(any(_repeats(call, check.subject, kept) for call in self._new_calls) for check in lost)

    @cached_property
    def _new_calls(self) -> list[Term]:
        """The calls that added tests make, and do not expect to raise."""
        readings = [self.suite.reading(test) for test in self.suite.added if not test.disabled]
        sure = [r for r in readings if r.live and all(check.relation != "raises" for check in r.live)]
        terms = [term for r in sure for term in (*(s.term for s in r.steps), *(c.subject for c in r.live))]
        return [part for term in terms for part in term.walk() if part.kind == "call" and part.children]

    def _of(self, test: Test) -> Iterator[Difference]:
        new = self.suite.successor.get(test)
        if new is None:
            yield from self._of_deleted(test)
            return
        had = {(mark.kind, mark.node.shape) for mark in test.marks}
        kinds = [mark.kind for mark in test.marks]
        more = [m for m in new.marks if [n.kind for n in new.marks].count(m.kind) > kinds.count(m.kind)]
        mark = new.disabled or next((m for m in more if (m.kind, m.node.shape) not in had), None)
        if mark and not self._is_duplicated(test, but=new):
            there = Related("The cause is here.", new.path, mark.node.line or None)
            yield Difference(
                "weakened" if mark.kind == "retried" else "disabled",
                test,
                f"now {mark.reason}".replace("now is", "is now", 1),
                _place(test),
                there,
            )
        if not new.disabled:
            yield from self._of_edited(test, new)

    def _is_duplicated(self, test: Test, but: Test | None = None) -> bool:
        """Whether one other test does all that this one did."""
        old = self.suite.reading(test)
        fewest = min(filter(None, map(self._by_literal.get, _literals_and_calls(test))), key=len, default=[])
        others = (other for other in fewest[:20] if other is not but)
        return bool(old.live) and any(_keys(old) <= _keys(self.suite.reading(other)) for other in others)

    def _of_deleted(self, test: Test) -> Iterator[Difference]:
        old = self.suite.reading(test)
        terms = [step.term for step in old.steps] + [t for c in old.live for t in (c.subject, c.expected)]
        if not test.function.body.statements or (old.checks and not old.live):
            return  # it never could fail
        if self.source.lost_its_subject(test, terms) or self.source.was_option(c.subject for c in old.live):
            return
        if (_keys(old) and _keys(old) <= self._gained_keys) or self._is_duplicated(test):
            return
        # Split or merged tests still ask about the same things.
        heirs = [self._gained_by_subject.get(check.subject.key) for check in old.live]
        if heirs and all(heirs):
            for check, candidates in zip(old.live, heirs, strict=True):
                shifts = [(self._comparer.compare(check, heir), heir) for heir in (candidates or [])[:20]]
                if all(shift for shift, _ in shifts) and (shift := shifts[0][0]):
                    yield _shifted(test, check, shifts[0][1], shift)
        else:
            yield Difference("deleted", test, "is gone", _place(test))

    def _of_edited(self, test: Test, successor: Test) -> Iterator[Difference]:
        old, new = self.suite.reading(test), self.suite.reading(successor)
        lost, fresh = _surplus(old.live, new.live), _surplus(new.live, old.live)
        dead = {check.key: check for check in new.checks if check.fault}
        now = {check.key: check for check in sorted(new.live, key=lambda check: not check.condition)}
        for check in old.live:
            kept = now.get(check.key)
            if kept and kept.condition and not check.condition:
                yield _shifted(test, check, kept, Shift("looser", f"only if `{kept.condition}`"))
            elif kept and _is_less_strict(check, kept):
                yield _shifted(test, check, kept, Shift("looser"))
        lost = [check for check in lost if check.key in now or check.key not in self._gained_keys]
        if len(fresh) > len(lost):  # a step is put into a sequence, and the later ones move up
            moved = {_without_position(check) for check in fresh} - {None}
            lost = [check for check in lost if _without_position(check) not in moved]
        pairs, lost = _match(lost, fresh)
        for check, heir in pairs:
            shift = self._comparer.compare(check, heir)
            if shift and not self._is_covered(check, fresh):
                yield _shifted(test, check, heir, shift)
        # Fewer checks of the same kind are a loss. Any other rewriting cannot be weighed.
        lost = [check for check in lost if not self._is_excused(check, fresh)]
        if lost and len(new.live) >= len(old.live):  # cases that now come to the same terms
            before, after = (Counter(check.node.shape for check in side.live) for side in (old, new))
            lost = [check for check in lost if after[check.node.shape] < before[check.node.shape]]
        for check in lost:
            if twin := dead.get(check.key) or (not new.live and next(iter(dead.values()), None)):
                yield Difference(
                    "weakened",
                    test,
                    f"no longer checks anything with {twin.text}, which {twin.fault}",
                    _at(check),
                    _at(twin),
                )
            else:
                yield Difference(
                    "weakened", test, _loss(check, old, new), _at(check), _place(successor), check
                )
        if not lost:
            yield from self._of_steps(test, successor, old, new)

    def _is_covered(self, check: Check, fresh: list[Check]) -> bool:
        """Whether one comparison of the whole became several of its parts, or the other way round."""
        exact = [
            c
            for c in fresh[:50]
            if (c.relation == "==" or (c.relation == "contains" and c.expected.kind == "dict"))
            and not c.condition
            and c.subject.key != check.subject.key
        ]
        if any(lists_every_call(c, check) for c in exact):
            return True
        wanted = {part.key for part in check.expected.walk() if part.kind == "constant"}
        parts = [c for c in exact if c.subject.holds(check.subject)]
        if len(parts) >= len(check.expected.children) > 0 and check.expected.is_data:
            values = {p.key for c in parts for p in c.expected.walk() if p.kind == "constant"}
            if len(parts) > 1 and values <= wanted:
                return True
        whole = (c for c in exact if check.subject.holds(c.subject) and c.expected.kind != "constant")
        return any(check.strength < 4 or c.expected.holds(check.expected) or _is_length(check) for c in whole)

    def _is_excused(self, check: Check, fresh: list[Check]) -> bool:
        if (check.relation == "fail" and fresh) or any(spells_out_the_message(c, check) for c in fresh[:50]):
            return True
        if self.source.is_gone(self.source.names_used([check.subject, check.expected])):
            return True
        if self.source.was_option([check.subject]) or self._is_covered(check, fresh):
            return True
        stronger = (
            c for c in self._gained_by_subject.get(check.subject.key, ())[:20] if c.strength > check.strength
        )
        return any(not self._comparer.compare(check, c) for c in stronger)

    def _of_steps(self, test: Test, successor: Test, old: Reading, new: Reading) -> Iterator[Difference]:
        lost, fresh = _steps_only_in(old, new), _steps_only_in(new, old)
        lost = [step for step in lost if step.term.key not in self._gained_keys]
        if (
            new.cases < old.cases
            and len(lost) > len(fresh)
            and not self.source.was_option(s.term for s in lost)
        ):
            what = f"runs {new.cases} of its {old.cases} cases"
            yield Difference("weakened", test, what, _place(test), _place(successor))
            return
        muted = {step.term.key: step for step in new.steps if step.muted}
        for step in () if old.checks or new.live else old.steps:
            if not step.muted and (twin := muted.get(step.term.key)):
                yield Difference(
                    "weakened", test, "can no longer fail, whatever its calls raise", _at(step), _at(twin)
                )
        for before, after in zip(lost, fresh, strict=False) if len(lost) == len(fresh) else ():
            detail = self._comparer.other_input(before.term, after.term, after.module)
            if detail and not is_skip(after.module, after.node):
                yield Difference("changed", test, f"has another input: {detail}", _at(before), _at(after))


def _hallmarks(call: Term) -> tuple[set[object], set[object]]:
    """Return the keywords of a call, and all the literals in its arguments."""
    given = call.children[1:]
    pairs = (p for a in given if a.kind == "spread" for held in a.children for p in held.children)
    keywords: set[object] = {a.value for a in given if a.kind == "keyword"}
    keywords |= {pair.children[0].value for pair in pairs if pair.kind == "pair"}
    return keywords, {p.value for a in given for p in a.walk() if p.kind == "constant"} - keywords


def _repeats(call: Term, refused: Term, kept: list[tuple[set[object], set[object]]]) -> bool:
    """Whether a call has the refused one's values, or the option that told it from those still refused."""
    if refused.kind != "call" or not refused.children or call.children[0].value != refused.children[0].value:
        return False
    (keywords, values), (old_keywords, old_values) = _hallmarks(call), _hallmarks(refused)
    telling = old_keywords.difference(*(other for other, _ in kept)) if kept else set()
    return (
        call.key == refused.key
        or bool(telling and telling <= keywords)
        or bool(old_values and (keywords, values) == (old_keywords, old_values))
    )


def _literals_and_calls(test: Test) -> set[int]:
    parts = (test.function.body, *(table.rows for table in test.tables))
    nodes = [node for part in parts for node in part.find("constant", "call")]
    return {
        node.shape if node.kind == "constant" else hash(exported_name(test.module, node)) for node in nodes
    }


def _keys(reading: Reading) -> set[Hashable]:
    return {check.key for check in reading.live} | {step.term.key for step in reading.steps}


def _is_less_strict(old: Check, new: Check) -> bool:
    matchers = tuple(exported_name(check.module, check.node) for check in (old, new))
    if matchers == ("toStrictEqual", "toEqual"):
        return old.expected.kind != "constant"
    coerces = new.module.expand(new.node.callee) in ("assert.equal", "assert.deepEqual")
    return (
        coerces and matchers[0] in ("strictEqual", "deepStrictEqual") and "strict as" not in new.module.text
    )


def _without_position(check: Check) -> Hashable:
    """Return a key for checks that differ only in which item of a list they look at, else None."""
    item = next((part for part in check.subject.walk() if part.kind == "subscript"), None)
    if item is None or len(item.children) < 2 or not isinstance(item.children[1].value, int):
        return None
    return item.children[0].key, check.subject.outline, check.relation, check.expected.key, check.condition


def _is_length(check: Check) -> bool:
    return bool(check.subject.children) and check.subject.children[0].value == "len"


def _surplus(these: list[Check], those: list[Check]) -> list[Check]:
    """Return the checks that have no equal. One that is written twice needs two: the state may differ."""
    spare: dict[Hashable, set[object]] = defaultdict(set)
    for check in those:
        spare[check.key].add(check.node)
    surplus = []
    for check in {(check.key, check.node): check for check in these}.values():
        if spare[check.key]:
            spare[check.key].pop()
        else:
            surplus.append(check)
    return surplus


def _steps_only_in(these: Reading, those: Reading) -> list[Step]:
    known = {step.term.key for step in those.steps}
    return list({step.term.key: step for step in these.steps if step.term.key not in known}.values())


def _core(term: Term) -> int:
    """Return the key of the innermost call that a subject is taken from."""
    calls = [
        part
        for part in term.walk()
        if part.kind == "call" and part.children[:1] and part.children[0].value != "len"
    ]
    return max(calls, key=lambda call: not any(c.kind == "call" for c in call.children), default=term).key


def _match(lost: list[Check], fresh: list[Check]) -> tuple[list[tuple[Check, Check]], list[Check]]:
    """Pairs each old check with the new one that took its place, the surest signs first."""
    signs: list[Callable[[Check], Hashable]] = [
        lambda check: (check.subject.key, check.relation),
        lambda check: (check.subject.outline, check.relation, check.expected.key),
        lambda check: check.subject.key,
        lambda check: (check.node.shape, check.relation, check.expected.key),
        lambda check: (check.node.shape, check.relation),
        lambda check: (check.relation, check.expected.key),
        lambda check: check.expected.key if check.expected.is_data else id(check),
        lambda check: (check.subject.outline, check.relation),
        lambda check: _core(check.subject),
        lambda check: check.relation,
        lambda check: None,
    ]
    pairs = []
    for sign in signs:
        waiting: dict[Hashable, list[Check]] = defaultdict(list)
        for check in reversed(fresh if lost else []):
            waiting[sign(check)].append(check)
        found = [(old, queue.pop()) for old in lost if (queue := waiting.get(sign(old)))]
        taken = {id(check) for pair in found for check in pair}
        lost, fresh = ([check for check in side if id(check) not in taken] for side in (lost, fresh))
        pairs += found if sign in signs[:-2] else [pair for pair in found if _may_be_compared(*pair)]
    return pairs, lost


def _may_be_compared(old: Check, new: Check) -> bool:
    """Whether two checks that share nothing but their place in the test are about the same thing."""
    if old.relation == new.relation == "==":
        both = old.expected.kind == new.expected.kind == "constant"
        inputs = [{p.key for p in check.subject.walk() if p.kind == "constant"} for check in (old, new)]
        if (
            both
            and inputs[0]
            and inputs[0] == inputs[1]
            and type(old.expected.value) is type(new.expected.value)
        ):
            return True
    if old.subject.kind == new.subject.kind == "aspect":
        return old.subject.children[0].key == new.subject.children[0].key
    return (
        new.subject.holds(old.subject)
        or old.subject.holds(new.subject)
        or (old.strength > 2 and new.relation in ("!=", "type", "either"))
    )


def _loss(check: Check, old: Reading, new: Reading) -> str:
    if check.subject.kind == "aspect" and check.subject.value == "message":
        return f"no longer checks that the error says {written(check.expected, check.module)[:60]}"
    if check.subject.kind == "aspect" and check.subject.value in ("calls", "arguments"):
        return f"no longer checks the {check.subject.value} as {check.text} did"
    if new.cases < old.cases:
        return f"runs {new.cases} of its {old.cases} cases"
    if any(other.node.shape == check.node.shape for other in new.live):
        return f"makes the check {check.text} less often"
    return f"no longer checks {check.text}"


def _shifted(test: Test, old: Check, new: Check, shift: Shift) -> Difference:
    before, after = contrasted_code((old.module, old.node), (new.module, new.node))
    if shift.kind == "looser":
        if shift.detail:
            what = f"now checks {new.text} {shift.detail}"
        elif before == after:
            what = f"admits more values in {new.text}"
        else:
            what = f"checked {before} and now checks only {after}"
        return Difference("weakened", test, what, _at(old), _at(new), old, new)
    # The tree has one value for `null` and `undefined`, so only the code says which it was.
    is_vague = (
        before != after and " or " in (none := new.module.traits.literal(None)) and none in shift.detail
    )
    detail = ("" if is_vague else shift.detail) or (
        f"{before} became {after}" if before != after else f"the value in {new.text}"
    )
    what = "expects something else" if shift.kind == "expected" else "has another input"
    return Difference("changed", test, f"{what}: {detail}", _at(old), _at(new))


def _place(test: Test) -> Related:
    return Related("", test.path, test.node.line)


def _at(part: Check | Step) -> Related:
    return Related("", part.module.path, part.node.line)
