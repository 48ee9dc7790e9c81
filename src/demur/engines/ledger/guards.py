"""Old tests that the new code no longer makes at all, or makes in a weaker form."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from demur.core.patterns import lazy_pattern
from demur.engines.ledger import idioms
from demur.engines.ledger.conditions import is_fixed, is_none, truth
from demur.engines.ledger.facts import Fact
from demur.engines.ledger.losses import Loss, Place, quote
from demur.engines.ledger.matching import Matching, operands
from demur.engines.ledger.terms import Term, atoms_of
from demur.model.counterparts import plain
from demur.syntax.node import EMPTY, Node

_CAN_BE_FALSE = lazy_pattern(r"\b(int|float|str|bytes|bool|number|string|boolean|Decimal|timedelta)\b")
_ERROR = lazy_pattern(r"e\d*|\w*err(or)?\w*", re.IGNORECASE)
_OWN_STATE = ("varying", "choice", "stream", "seq", "dict")


def whole_test(node: Node) -> Node:
    """The condition that a test is part of."""
    while node.parent is not None and node.parent.kind in ("boolean", "unary", "cast"):
        node = node.parent
    return node


def decision(node: Node) -> Node:
    """The `if`, `assert` or `case` that a test decides, if any."""
    test = whole_test(node)
    parent = test.parent or EMPTY
    decides = parent.kind in ("if", "assert", "case") and (parent.test is test or parent.target is test)
    return parent if decides else EMPTY


def lost_guards(matching: Matching) -> Iterator[Loss]:
    return _Guards(matching).losses()


class _Guards:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.old, self.new = matching, matching.old, matching.new
        self.spare = [tests[0] for tests in self.new.tests.values() if tests[0] not in matching.origins]
        self.taken: set[Fact] = set()
        # `not text` that stands for `text == ""` and `text is None` stands for nothing else.
        for old in matching.missing:
            if old.kind == "test" and old.name == "eq" and old.term.parts[1].name == repr(""):
                asks_the_same = truth(old.term.parts[0]).key
                if any(new.term.key == asks_the_same for new in self.spare):
                    self.spare = [new for new in self.spare if new.term.key != asks_the_same]
                    matching.rewritten.update([old], self.old.tests.get(is_none(old.term.parts[0]).key, ()))

    def losses(self) -> Iterator[Loss]:
        for tests in self.old.tests.values():
            fact = next((test for test in tests if not test.incidental), None)
            if fact is None or fact in self.matching.successors or fact in self.matching.rewritten:
                continue
            if loss := self._weakened(fact):
                yield loss
            elif self._is_needless(fact) or self._is_rewritten(fact):
                self.matching.rewritten.update(tests)
            else:
                yield self._lost(fact)

    def _lost(self, fact: Fact) -> Loss:
        whole = whole_test(fact.node)
        kept = [other for other in self._by_condition[whole] if other in self.matching.successors]
        if fact.term.value:
            message = f"{quote(fact)} was tested again after other code had run. Now it is tested only once."
            return Loss("recheck", fact, message)
        if kept and fact.node is not whole and quote(kept[0]) != quote(fact):
            new = self.matching.successors[kept[0]][0]
            message = f"The new condition keeps {quote(kept[0])} and lacks {quote(fact)}."
            return Loss("conjunct", fact, message, Place(new.module, whole_test(new.node)), whole=True)
        if kept and len(fact.term.parts) > 1:
            new = self.matching.successors[kept[0]][0]
            case = fact.term.parts[-1].value or fact.term.parts[-1].label
            message = f"The new test no longer covers `{case}`, as {quote(fact)} did."
            return Loss("conjunct", fact, message, Place(new.module, whole_test(new.node)), whole=True)
        return Loss(
            "guard", fact, f"The new code no longer tests {quote(fact, whole)}{_outcome(fact)}.", whole=True
        )

    @cached_property
    def _by_condition(self) -> dict[Node, list[Fact]]:
        found: dict[Node, list[Fact]] = {}
        for tests in self.old.tests.values():
            for test in tests:
                found.setdefault(whole_test(test.node), []).append(test)
        return found

    def _weakened(self, fact: Fact) -> Loss | None:
        for new in self.spare:
            if new not in self.taken and not new.incidental and (how := self._difference(fact, new)):
                self.taken.add(new)
                message = f"{quote(fact)} became {quote(new)}, {how}."
                if quote(fact) == quote(new):
                    message = f"A name in {quote(new)} now stands for another value, {how}."
                is_type_test = (fact.name, new.name) == ("truthy", "isa") and not any(
                    other.name == "truthy" and other.home is new.home and other.order > new.order
                    for other in self.spare
                )
                accident = "a test of the type reads as the stricter of the two" * is_type_test
                return Loss("boundary", fact, message, Place(new.module, new.node), accident=accident)
        return None

    def _difference(self, fact: Fact, new: Fact) -> str:
        before, after = fact.term.parts, new.term.parts
        same_subject = before[0].name == after[0].name or before[0].key == after[0].key
        kinds = (fact.name, new.name)
        if kinds == ("lt", "lt"):
            if same_subject and before[1].is_number and after[1].is_number:
                return "which moves the limit"
            is_mirrored = all(map(self._is_same_operand, before, after[::-1]))
            is_mirrored &= _is_as_written(fact) and _is_as_written(new)
            if is_mirrored and decision(fact.node) and _leaves(decision(fact.node)):
                return "which answers differently when the two are equal"
            return ""
        if kinds in (("eq", "eq"), ("in", "in")):
            return "which asks about another string" * self._has_another_string(before, after)
        if not same_subject:
            return ""
        if kinds == ("none", "truthy") and (_can_be_false(fact) or _has_true_fallback(new)):
            return "which takes 0, an empty string or false for a missing value"
        if fact.name == "truthy" and self._is_narrowed(new):
            return ""
        if kinds == ("truthy", "none") and _can_be_false(fact):
            return "which lets 0, an empty string or false through"
        if (
            kinds == ("truthy", "isa")
            and fact.node.kind != "compare"
            and after[1].value in ("string", "number", "str", "int")
        ):
            return "which lets 0 or an empty string through"
        return ""

    def _is_narrowed(self, new: Fact) -> bool:
        """Whether the rest of its condition asks more about the same value, as a pattern does."""
        subject, whole = new.term.parts[0], whole_test(new.node)
        others = (t for tests in self.new.tests.values() for t in tests if whole_test(t.node) is whole)
        return any(other.node is not new.node and subject.name in other.term.words for other in others)

    def _has_another_string(self, before: Sequence[Term], after: Sequence[Term]) -> bool:
        differing = [(old, new) for old, new in zip(before, after, strict=True) if old.key != new.key]
        if len(differing) != 1 or not all(term.is_text for term in differing[0]):
            return False
        old, new = differing[0]
        is_respelt = old.value.lower() == new.value.lower()
        return not is_respelt and old.name not in self.new.words and new.name not in self.old.words

    def _is_same_operand(self, old: Term, new: Term) -> bool:
        return old.name == new.name or (old.name not in self.new.words and new.name not in self.old.words)

    def _is_needless(self, fact: Fact) -> bool:
        """It decided nothing, or asked about something that is no longer there."""
        subject = fact.term.parts[0]
        if fact.term.words & idioms.PLATFORM or self._was_a_callbacks_error(fact):
            return True
        if _asks_for_a_promise(fact.term) and not _refuses(fact) and any(f.awaited for f in self.new.facts):
            return True  # `await` takes a plain value too
        if fact.name in ("truthy", "none") and (subject.op in _OWN_STATE and not _refuses(fact)):
            return subject.op != "choice" or not any(o.op != "const" for o in subject.alternatives())
        if subject.op == "var" and subject.name in (
            self.old.parameters - self.new.parameters - self.new.words
        ):
            return True
        if subject.value == "len" and subject.parts[0].is_built and not decision(fact.node):
            return True
        if fact.term.value:
            return False
        logic = self.matching.logic
        path, holds = logic.of(fact.path), logic.of(fact.term)
        if not all(logic.possible(logic.both(path, way)) for way in (holds, logic.negation(holds))):
            return True
        return self._only_skips_a_loop(fact) or self._ends_a_chain(fact)

    def _was_a_callbacks_error(self, fact: Fact) -> bool:
        """The first parameter of a Node-style callback, where the call now takes no callback."""
        subject, call = fact.term.parts[0], fact.scope.deferred
        if subject.value != "given 0" or not call or not _ERROR.fullmatch(subject.label):
            return False
        return not any(
            a.op == "function" for new in self.matching.successors.get(call, ()) for a in new.arguments
        )

    def _only_skips_a_loop(self, fact: Fact) -> bool:
        subject = fact.term.parts[0]
        is_length = subject.op == "op" and subject.value == "len"
        if fact.name != "truthy" or not (is_length or fact.module.traits.empty_is_false) or _refuses(fact):
            return False
        statement = decision(fact.node)
        block = statement.parent or EMPTY
        following = [s for s in block.children if s.line > statement.line] if _leaves(statement) else []
        governed = [s for s in following or statement.body.statements if s.kind != "return"]
        name = (subject.parts[0] if is_length else subject).name
        loops = [s.test if s.kind == "loop" else s.callee.source for s in governed]
        return bool(loops) and all(name in {plain(n.last_name) for n in loop.walk()} for loop in loops)

    def _ends_a_chain(self, fact: Fact) -> bool:
        """The last `elif` of a chain over one subject may become its `else`."""
        statement = decision(fact.node)
        above = statement.parent.parent if statement and statement.parent else None
        if fact.name not in ("eq", "isa", "lt") or statement.orelse.children or not above:
            return False
        if (
            above.kind != "if"
            or above.orelse is not statement.parent
            or whole_test(fact.node) is not fact.node
        ):
            return False
        inside = [f for f in self.old.facts if f.order > fact.order and statement.body.contains(f.node)]
        siblings = self._by_condition.get(above.test, [])
        same_subject = any(operands(other.term) == operands(fact.term) for other in siblings)
        return same_subject and bool(inside) and all(f in self.matching.successors for f in inside)

    def _is_rewritten(self, fact: Fact) -> bool:
        """Something new asks about the same thing, in a form that cannot be compared."""
        about, subject = operands(fact.term), fact.term.parts[0]
        if fact.term.value:
            return False
        if self._is_implied(fact) or self._is_now_chained(fact) or self._is_one_arm(fact):
            return True
        for new in self.spare:
            is_broad = new.name in ("truthy", "in") or not all(map(is_fixed, new.term.parts[1:]))
            if (is_broad or new not in self.taken) and self._may_stand_for(new, fact):
                self.taken.add(new)
                return True
        if any(self._now_tolerates(fact, old, news[0]) for old, news in self.matching.successors.items()):
            return True
        for new in self._novelties:
            if new.kind == "catch" and fact.name != "eq":
                caught = {plain(name.value) for name in new.term.parts}
                tried = (f for f in self.new.facts if new in f.scope.handlers)
                if fact.name == "lt" and caught <= {"keyerror", "attributeerror"}:
                    continue
                if not caught <= {"", "exception"} or any(about & f.term.words for f in tried):
                    return not _refuses(fact) or any(about & f.term.words for f in tried) or fact.name == "in"
            elif new.kind == "call" and not new.callee and self._absorbs(new, fact, about):
                return True
        is_case = fact.name in ("eq", "isa") and is_fixed(fact.term.parts[1])
        is_selector = is_case and self.new.dispatches and not self.old.dispatches
        return is_selector or (is_case and self._is_in_a_table(fact.term.parts[1], subject))

    @cached_property
    def _novelties(self) -> list[Fact]:
        """With the calls that took the place of a call by another name."""
        origins = self.matching.origins.items()
        renamed = (new for new, olds in origins if new.kind == "call" and olds[0].name != new.name)
        return [*self.matching.surplus, *renamed]

    def _is_one_arm(self, fact: Fact) -> bool:
        """It tests a variable that was filled in several ways, and that test of the variable stays."""
        if fact.node.kind != "name":
            return False
        neighbours = self._by_condition[whole_test(fact.node)]
        return any(other.node is fact.node and other in self.matching.successors for other in neighbours)

    def _is_now_chained(self, fact: Fact) -> bool:
        """`if (a) a.b` may be `a?.b`, even where the old code had that `?.` as well."""
        if fact.name not in ("truthy", "none") or _refuses(fact):
            return False
        tests = self.new.tests.get(Term("none", "", fact.term.parts).key, ())
        old_tests = self.old.tests.get(Term("none", "", fact.term.parts).key, ())
        return sum(test.incidental for test in tests) > sum(test.incidental for test in old_tests)

    def _now_tolerates(self, test: Fact, old: Fact, new: Fact) -> bool:
        """What it guarded has gained an argument such as `exist_ok`, or its container a default."""
        if old.kind not in ("call", "write") or old.term.key == new.term.key:
            return False
        gained = new.term.words - old.term.words
        return bool(gained & idioms.TOLERATES and test.term.words & old.term.words)

    def _may_stand_for(self, new: Fact, old: Fact) -> bool:
        if new.incidental and new.name == "none" and old.name not in ("none", "truthy", "in", "isa"):
            return False
        if new.name == "none" and new.incidental:
            return new.term.parts[0].name in operands(old.term) or old.term.parts[0].name in operands(
                new.term
            )
        kept = (self.matching.successors.get(other, ()) for other in self._by_condition[whole_test(old.node)])
        partners = [fact for facts in kept for fact in facts]
        if partners and all(whole_test(new.node) is not whole_test(fact.node) for fact in partners):
            nested = (_precedes(new, fact) or _precedes(fact, new) for fact in partners)
            return bool(operands(old.term) & operands(new.term)) and any(nested)
        is_opaque = new.term.parts[0].op == "call" or old.term.parts[0].op == "call"
        return bool(
            operands(old.term) & new.term.words or (is_opaque and operands(new.term) & old.term.words)
        )

    def _is_implied(self, fact: Fact) -> bool:
        """A test that stays covers it, as `isinstance(x, str)` covers `x is not None`."""
        subject = fact.term.parts[0]
        is_empty = fact.name == "eq" and fact.term.parts[1].op == "const" and not fact.term.parts[1].value
        covering = {"none": ("truthy", "isa", "eq", "in"), "truthy": ("isa", "eq", "in")}.get(fact.name, ())
        neighbours = self._by_condition[whole_test(fact.node)]
        return any(
            other in self.matching.successors
            and other.term.parts[0].key == subject.key
            and (other.name in covering or (is_empty and other.name == "truthy"))
            and not (fact.name == "truthy" and other.name == "isa" and other.term.parts[1].op == "const")
            for other in neighbours
        )

    def _absorbs(self, call: Fact, test: Fact, about: set[str]) -> bool:
        if call.incidental and call.name == "log":
            return False
        if call.name in idioms.ABSORBS[test.name] and ":" not in call.term.callee.name:
            is_container = call.name in ("defaultdict", "counter", "cache", "lrucache")
            return bool(about & call.term.words or test.term.words & operands(call.term)) or is_container
        if idioms.is_routine(call.term):
            return False
        is_check = bool(idioms.CHECKS.match(call.term.value))
        if is_check and (test.term.words & operands(call.term) or not call.arguments):
            return True
        return bool(about & operands(call.term)) and not _refuses(test)

    def _is_in_a_table(self, case: Term, subject: Term) -> bool:
        """The constant is now a key of a table that is too large to read as a chain."""
        return any(case.name in table.words for table in self._tables)

    @cached_property
    def _tables(self) -> list[Term]:
        found, seen, stack = [], set(), [fact.term for fact in self.matching.surplus]
        while stack:
            term = stack.pop()
            if id(term) not in seen:
                seen.add(id(term))
                stack += term.parts
                if term.op == "item" or (term.op == "call" and term.value == "get") or term.op == "each":
                    table = term.parts[0].literal
                    found += [table] if table.op in ("dict", "seq") and len(table.parts) > 12 else []
        return found


def _is_as_written(test: Fact) -> bool:
    """`x > 5` is kept as `not x < 6`, which looks like the mirror of `x > LIMIT` and is not."""
    subject, limit = test.term.parts
    if not limit.is_number or test.node.kind != "compare":
        return True
    left, right = test.node.children
    limit_is_first = left.kind == "constant" or plain(right.last_name) in (subject.name, plain(subject.label))
    return test.node.value in ((">", "<=") if limit_is_first and right.kind != "constant" else ("<", ">="))


def _asks_for_a_promise(test: Term) -> bool:
    return any(part.name in idioms.PROMISES and part.value != "promise" for part in test.parts)


def _precedes(first: Fact, second: Fact) -> bool:
    return any(atom.key == first.term.key for atom in atoms_of(second.path))


def _leaves(statement: Node) -> bool:
    ends = (block.children[-1].kind for block in (statement.body, statement.orelse) if block.children)
    return statement.kind == "assert" or any(
        kind in ("raise", "return", "continue", "break") for kind in ends
    )


def _refuses(fact: Fact) -> bool:
    statement = decision(fact.node)
    ends = (block.children[-1].kind for block in (statement.body, statement.orelse) if block.children)
    return statement.kind == "assert" or "raise" in ends


def _outcome(fact: Fact) -> str:
    statement = decision(fact.node)
    last = statement.body.children[-1] if statement.body.children else EMPTY
    if last.kind == "raise" and last.source.last_name:
        verb = "raised" if fact.module.language == "python" else "threw"
        return f", on which it {verb} `{last.source.last_name}`"
    return {"return": ", on which it returned early", "continue": ", on which it skipped an item"}.get(
        last.kind, ""
    )


def _has_true_fallback(fact: Fact) -> bool:
    """`x or 30`."""
    parent = fact.node.parent or EMPTY
    if parent.kind != "boolean" or parent.value != "or":
        return False
    fallback = fact.module.follow(parent.children[-1])
    return fallback.kind == "constant" and bool(fallback.value) and not fallback.is_string


def _can_be_false(fact: Fact) -> bool:
    """Its subject is declared as a number, a string or a boolean."""
    module, node = fact.module, fact.node
    subject = node.children[0] if node.kind == "compare" else node
    if subject.kind == "name":
        annotations = [binding.node.annotation for binding in module.lookup(subject)]
    elif module.language == "typescript":
        declared = re.findall(rf"\b{re.escape(subject.last_name)}\??: *([\w |]+)[;,\n}}]", module.text)
        return bool(subject.last_name) and any(map(_CAN_BE_FALSE.search, declared))
    else:
        fields = (
            n for n in module.nodes("assign") if n.annotation and n.target.last_name == subject.last_name
        )
        annotations = [field.annotation for field in fields]
    written = [module.source_of(annotation) for annotation in annotations if annotation]
    outermost = [re.sub(r"(?<!Optional)(?<!Union)[\[<{(].*[\]>})]|\w+\[\]", "", text) for text in written]
    return any(_CAN_BE_FALSE.search(text) for text in outermost)
