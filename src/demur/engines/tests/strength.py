"""Whether a new check is looser than an old one, or expects something else."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from demur.engines.tests.libraries import exported_name
from demur.engines.tests.quoting import describe
from demur.engines.tests.reading import Check
from demur.engines.tests.source_change import SourceChange
from demur.engines.tests.terms import Term
from demur.model.edits import Edits
from demur.model.project import Project, Symbol
from demur.syntax.module import Module

_WILDCARDS = {
    "ANY",
    "any",
    "anything",
    "objectContaining",
    "arrayContaining",
    "stringContaining",
    "stringMatching",
}
#: Calls that throw away part of a value before it is compared.
_LOSSY = {"len", "sorted", "set", "Set", "round", "int", "bool", "Boolean", "abs", "type", "lower", "upper"}
_LOSSY |= {"strip", "trim", "sort", "toSorted", "toLowerCase", "toFixed", "floor", "keys"}
_LOSSY |= {"sum", "min", "max", "any", "all", "reduce", "some", "every", "Counter"}
#: Where a mock keeps all its calls, and its last.
_RECORDS = {"mock_calls", "call_args_list", "await_args_list", "method_calls", "calls"}
_LAST_CALLS = {"call_args", "await_args", "lastCall"}
_EVERY_ERROR = {"Exception", "BaseException", "Error"}


class Shift(NamedTuple):
    kind: Literal["looser", "expected", "input"]
    #: The values concerned, where the code does not show them.
    detail: str = ""


class CheckComparer:
    """Compares a test's old check with the new one that took its place."""

    def __init__(self, edits: Edits, source: SourceChange) -> None:
        self._edits, self._source = edits, source

    def compare(self, old: Check, new: Check) -> Shift | None:
        """Return how a check changed, or None if the new one is as good or cannot be compared."""
        if new.condition and not old.condition:
            return Shift("looser", f"only if `{new.condition}`")
        if _is_same_claim(old, new):
            return None
        if new.relation == "raises" != old.relation:
            return Shift("expected") if old.subject.holds(new.subject) else None
        if old.relation == new.relation == "contains" and self._is_reworded(old.expected, new.expected):
            return Shift("expected", describe(old.expected, new.expected, new.module))
        is_flipped = (old.relation, new.relation) == ("==", "!=") and old.subject.key == new.subject.key
        is_nothing = old.expected.is_data and not (old.expected.value or old.expected.children)
        if is_flipped and is_nothing and old.expected.key == new.expected.key:
            return Shift("expected")  # what was absent, empty or zero is now there
        if new.strength < old.strength or (new.relation == old.relation and self._is_wider(old, new)):
            return Shift("looser")
        if _looks_at_less(old, new):
            return Shift("looser")
        if _count(new.subject, _LOSSY) > _count(old.subject, _LOSSY) and new.subject.holds(old.subject):
            return Shift("looser") if old.strength > 2 else None
        if {old.relation, new.relation} in ({"truthy", "falsy"}, {"==", "!="}, {"contains", "lacks"}):
            same = old.subject.key == new.subject.key and old.expected.key == new.expected.key
            return Shift("expected") if same else None
        if old.subject.key == new.subject.key and _contradicts(old, new):
            return Shift("expected")
        comparable = old.relation == new.relation or {old.relation, new.relation} == {"==", "near"}
        if comparable and not self._is_narrower(old, new) and (detail := self._other_value(old, new)):
            return Shift("expected", detail)
        detail = self.other_input(old.subject, new.subject, new.module)
        return Shift("input", detail) if detail and comparable else None

    def other_input(self, old: Term, new: Term, module: Module) -> str:
        """Describe the literal in which two terms differ, if they are otherwise the same code."""
        found = list(_differences(old, new))
        values = [(a, b) for a, b in found if a.is_data and b.is_data]
        renamed = [
            (a, b) for a, b in found if a.kind == b.kind == "ref" and self._source.is_rename(a.value, b.value)
        ]
        if len(values) + len(renamed) < len(found) or _literals(old) == _literals(new):
            return ""  # another way to call it, or the parameters in another order
        real = [(a, b) for a, b in values if not self._is_renamed(a, b) and a.kind == b.kind]
        return describe(*real[0], module) if real else ""

    def _other_value(self, old: Check, new: Check) -> str:
        for before, after in _differences(old.expected, new.expected):
            before, after = _constant(self._edits.base, old, before), _constant(self._edits.head, new, after)
            if before.key == after.key or self._is_renamed(before, after):
                continue
            if before.is_data and after.is_data:
                if before.kind == after.kind or old.subject.key == new.subject.key:
                    return describe(before, after, new.module)
            elif before.kind == after.kind == "ref" and old.subject.key == new.subject.key:
                if _is_public_name(before) and _is_public_name(after):
                    return describe(before, after, new.module)
            elif before.kind == after.kind == "sequence" and old.subject.key == new.subject.key:
                return describe(before, after, new.module)
        return ""

    def _is_renamed(self, old: Term, new: Term) -> bool:
        if (
            old.kind != new.kind
            or old.children
            or not isinstance(old.value, str)
            or not isinstance(new.value, str)
        ):
            texts = [[str(p.value) for p in side.walk() if p.kind == "constant"] for side in (old, new)]
            numbers = [sorted(text for text in side if not text[:1].isalpha()) for side in texts]
            return numbers[0] == numbers[1] and self._source.is_rename(
                " ".join(texts[0]) + " ", " ".join(texts[1])
            )
        if "\n" in old.value and old.value.split() == new.value.split():
            return True  # an inline snapshot moves with its indentation
        return self._source.is_rename(old.value + " " * (old.kind == "constant"), new.value)

    def _is_reworded(self, old: Term, new: Term) -> bool:
        """Whether the new text is a part of the old, and the source itself now says it without the rest."""
        before, after = old.value, new.value
        if not (old.kind == new.kind == "constant" and isinstance(before, str) and isinstance(after, str)):
            return False
        if not after.strip() or after not in before:
            return False
        growth = self._source.growth_of
        if 2 * len(after) <= len(before):
            return growth(before) < 0 < growth(after)
        # A text that is filled in from a template is nowhere in the source, but its fixed parts are.
        cut = [part.strip() for part in before.split(after, 1) if part.strip()]
        return growth(after) > growth(before) or (bool(cut) and all(growth(part) < 0 for part in cut))

    def _is_wider(self, old: Check, new: Check) -> bool:
        is_wilder = _blurs(old.expected, new.expected)
        if new.tolerance > old.tolerance * 2.01 or is_wilder:
            return True
        if old.relation == "raises":
            return self._catches_more(old, new, self._edits.base)
        return _admits_more(old.relation, old.expected, new.expected)

    def _is_narrower(self, old: Check, new: Check) -> bool:
        if old.relation == "raises":
            return self._catches_more(new, old, self._edits.head)
        return _admits_more(old.relation, new.expected, old.expected)

    def _catches_more(self, narrow: Check, wide: Check, project: Project) -> bool:
        few, many = ({p.value for p in check.expected.walk() if p.kind == "ref"} for check in (narrow, wide))
        if not few or few == many or few & _EVERY_ERROR:
            return False
        if not many or many & _EVERY_ERROR or many > few:
            return True
        symbols = [_symbol(project, narrow, name) for name in few]
        above = (name for symbol in symbols if symbol for name in project.ancestor_names(symbol))
        ancestors = few | {name.rpartition(".")[2] for name in above}
        for name in list(ancestors):
            ancestors |= {base.__name__ for base in getattr(getattr(builtins, name, None), "__mro__", ())}
        return bool(many & (ancestors - few))


def lists_every_call(new: Check, old: Check) -> bool:
    """Whether an exact check gives a mock's whole record, of which the old one looked at a part."""
    record = new.subject
    if record.kind != "attribute" or record.value not in _RECORDS or new.expected.kind != "sequence":
        return False
    mock = record.children[0]
    mock = mock.children[0] if (mock.kind, mock.value) == ("attribute", "mock") else mock
    is_about_calls = old.subject.kind == "aspect" or _count(old.subject, _RECORDS | _LAST_CALLS)
    return bool(is_about_calls) and old.subject.holds(mock)


def spells_out_the_message(new: Check, old: Check) -> bool:
    """Whether the old check matched an error's message, and the new one gives it whole."""
    if (old.subject.kind, old.subject.value) != ("aspect", "message"):
        return False
    texts = {
        part.value for part in new.expected.walk() if part.kind == "constant" and isinstance(part.value, str)
    }
    if new.relation == "raises":  # `{ message: "…" }` or `new RangeError("…")`
        return (
            "message" in texts if new.expected.kind == "dict" else new.expected.kind == "call" and bool(texts)
        )
    return new.relation == "==" and bool(texts) and bool(_count(new.subject, {"message", "str", "args"}))


def _symbol(project: Project, check: Check, name: str) -> Symbol | None:
    mention = next(
        (
            n
            for n in check.node.find("name", "attribute")
            if name in (n.value, exported_name(check.module, n))
        ),
        None,
    )
    return project.resolve(check.module, mention) if mention else None


def _constant(project: Project, check: Check, term: Term) -> Term:
    """Return the literal behind a constant of the source, where the check names one."""
    symbol = _symbol(project, check, term.value) if term.kind == "ref" else None
    plain = symbol and "." not in symbol.name and symbol.node.source.kind == "constant"
    return Term("constant", symbol.node.source.value) if symbol and plain else term


def _is_public_name(term: Term) -> bool:
    """Whether a name looks like a class, a constant or a builtin, and not like a fixture or a variable."""
    return bool(term.value[:1].isupper() or hasattr(builtins, term.value))


def _is_same_claim(old: Check, new: Check) -> bool:
    """Whether `x == True` became `x`, or `len(x) == 0` became `not x`."""
    if old.expected.kind != "constant" or new.relation not in ("truthy", "falsy"):
        return False
    value = old.expected.value
    if old.subject.children[:1] and old.subject.children[0].value == "len" and value == 0:
        return old.subject.holds(new.subject) and (old.relation == "==") == (new.relation == "falsy")
    is_python = old.module.language == "python"
    return is_python and old.relation == "==" and value is (new.relation == "truthy")


def _looks_at_less(old: Check, new: Check) -> bool:
    """Whether a part replaced the whole, a count of calls their arguments, or `<=` a `<`."""
    if (old.subject.kind, old.subject.value, new.subject.value) == ("aspect", "arguments", "calls"):
        return True
    if old.subject.key != new.subject.key:
        is_part = new.subject.kind in ("attribute", "subscript") and new.subject.holds(old.subject)
        is_whole = old.relation == "==" and old.expected.kind in ("dict", "sequence")
        return (
            is_part and is_whole and len(old.expected.children) > 1 and new.expected.key != old.expected.key
        )
    if new.relation != old.relation + "=":
        return False
    return old.expected.key == new.expected.key or _admits_more(old.relation, old.expected, new.expected)


def _contradicts(old: Check, new: Check) -> bool:
    """Whether no value could pass both checks."""
    if "raises" in (old.relation, new.relation):
        return "==" in (old.relation, new.relation)
    if old.relation in ("truthy", "falsy") and new.relation == "==" and new.expected.kind == "constant":
        return bool(new.expected.value) != (old.relation == "truthy")
    return False


def _admits_more(relation: str, old: Term, new: Term) -> bool:
    if old.key == new.key:
        return False
    before, after = old.value, new.value
    if (
        relation in ("<", "<=", ">", ">=")
        and isinstance(before, int | float)
        and isinstance(after, int | float)
    ):
        return after > before if relation[0] == "<" else after < before
    if relation == "contains" and old.kind == new.kind == "constant":
        return isinstance(before, str) and isinstance(after, str) and after.strip("/.*^$") in before
    few, many = ({child.key for child in side.children or [side]} for side in (old, new))
    if relation in ("among", "type"):
        return few < many
    return relation == "contains" and old.kind == new.kind and many < few


def _blurs(old: Term, new: Term) -> bool:
    """Whether a wildcard stands where a value did. One in a new entry loosens nothing that was checked."""
    if _count(new, _WILDCARDS) <= _count(old, _WILDCARDS):
        return False
    if old.kind == new.kind == "dict" and all(len(p.children) == 2 for p in (*old.children, *new.children)):
        now = {pair.children[0].key: pair.children[1] for pair in new.children}
        entries = ((pair.children[1], now.get(pair.children[0].key)) for pair in old.children)
        return any(after is None or _blurs(before, after) for before, after in entries)
    if old.kind == new.kind == "sequence":
        kept = {child.key for child in new.children} if len(new.children) > len(old.children) else set()
        pairs = zip(old.children, new.children, strict=False)
        return len(new.children) < len(old.children) or any(
            a.key not in kept and _blurs(a, b) for a, b in pairs
        )
    return True


def _count(term: Term, names: set[str]) -> int:
    return sum(part.kind in ("ref", "attribute") and part.value in names for part in term.walk())


def _literals(term: Term) -> set[int]:
    return {part.key for part in term.walk() if part.kind == "constant"}


def _differences(old: Term, new: Term) -> Iterator[tuple[Term, Term]]:
    """Yield the smallest parts in which two terms differ."""
    seen, stack = set(), [(old, new)]
    while stack:
        before, after = stack.pop()
        if before.key == after.key or (before.key, after.key) in seen:
            continue
        seen.add((before.key, after.key))
        alike = (before.kind, before.value, len(before.children)) == (
            after.kind,
            after.value,
            len(after.children),
        )
        if alike and before.children:
            stack += reversed(list(zip(*_aligned(before, after), strict=True)))
        else:
            yield before, after


def _aligned(old: Term, new: Term) -> Iterator[Sequence[Term]]:
    """Yield the children of each term. A renamed key sorts elsewhere, so the keys that both have go first."""
    if old.kind != "dict" or not all(len(pair.children) == 2 for pair in (*old.children, *new.children)):
        return iter((old.children, new.children))
    shared = {pair.children[0].key for pair in old.children} & {pair.children[0].key for pair in new.children}

    def place(pair: Term) -> tuple[bool, str]:
        key, value = pair.children
        return (False, str(key)) if key.key in shared else (True, str(value))

    return (sorted(side.children, key=place) for side in (old, new))
