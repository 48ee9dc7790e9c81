"""Account for each guard and effect of a change's old code in its new code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from demur.engines.ledger.comparison import Comparison, compare, compare_traces
from demur.engines.ledger.copies import lacking_in_copies
from demur.engines.ledger.decorators import slid_decorators
from demur.engines.ledger.entries import lost_entries
from demur.engines.ledger.facts import Trace
from demur.engines.ledger.losses import Loss, Weight
from demur.engines.ledger.moves import Arrivals
from demur.engines.ledger.successors import Orphans, joined
from demur.engines.ledger.totals import Totals
from demur.engines.ledger.tracing import trace_function, trace_modules, trace_value
from demur.engines.ledger.units import Side, Unit, pair_up
from demur.engines.ledger.weights import weight_of
from demur.model.edits import Edit, Edits
from demur.model.roles import is_minified
from demur.syntax.module import Module

_BLOCKS_OF_A_SMALL_BUNDLE = 5


@dataclass
class Ledger:
    before: Side
    after: Side
    thorough: bool
    comparisons: list[Comparison] = field(default_factory=list)
    #: What new copies of surviving code lack.
    copies: list[Loss] = field(default_factory=list)
    #: Decorators that are now on another definition, and commands that are gone. The text alone shows these.
    evident: list[Loss] = field(default_factory=list)
    guards: Counter[str] = field(default_factory=Counter)
    effects: Counter[str] = field(default_factory=Counter)

    @property
    def losses(self) -> list[Loss]:
        return [*self.evident, *(loss for c in self.comparisons for loss in c.losses), *self.copies]

    @property
    def too_large(self) -> list[str]:
        """The functions that could not be compared."""
        return [_title(c) for c in self.comparisons if c.matching is None]

    @property
    def too_tangled(self) -> list[str]:
        """The functions whose steps were compared, and whose paths could not be."""
        return [_title(c) for c in self.comparisons if c.is_tangled]


def _title(comparison: Comparison) -> str:
    return f"`{comparison.old.unit.title}`" if comparison.old.unit else "the modules' own code"


def ledger_of(edits: Edits) -> Ledger:
    """For a refactor, where every loss counts."""
    return _ledger(edits, thorough=True)


def quick_ledger_of(edits: Edits) -> Ledger:
    """For any other change, where a call that gave way to another is not followed."""
    return _ledger(edits, thorough=False)


def _ledger(edits: Edits, *, thorough: bool) -> Ledger:
    changed = [edit for edit in edits.of("source", "tooling") if _is_written_code(edit)]
    before = Side(edits.base, [edit.old for edit in changed if edit.old])
    after = Side(edits.head, [edit.new for edit in changed if edit.new])
    pair_up(changed, before, after)
    ledger, totals = Ledger(before, after, thorough), Totals()
    for old, new in before.partner.items():
        if (
            old.node.shape != new.node.shape
            or _mentions_unpaired(before, old)
            or _mentions_unpaired(after, new)
        ):
            ledger.comparisons.append(_compare_functions(ledger, old, [new]))
        elif (old.module.path, old.title) != (new.module.path, new.title):
            totals.add_all(trace_function(before, old, (), {}), "moved")
    ledger.comparisons += _compare_modules(ledger, changed)
    ledger.comparisons += _compare_with_values(ledger)
    removed = Orphans(before, [c.old for c in ledger.comparisons])
    added = Orphans(after, [c.new for c in ledger.comparisons])
    for old, successors in removed.successors(added, ledger.comparisons):
        if not old.owner and (renamed := after.namesake(old)):
            ledger.comparisons.append(_compare_functions(ledger, old, [renamed]))
        elif successors:
            ledger.comparisons.append(_compare_functions(ledger, old, successors))
        elif comparison := removed.departure(old, after):
            ledger.comparisons.append(comparison)
        else:
            totals.add_all(removed.traces[old], "unused")
    arrivals = Arrivals(after, ledger.comparisons, added)
    for comparison in ledger.comparisons:
        totals.add(comparison, arrivals.excuse(comparison))
    ledger.comparisons += _awaits_lost_between(removed, added, ledger.comparisons)
    ledger.copies = list(lacking_in_copies(before, after, ledger.comparisons))
    ledger.evident = [loss for edit in changed for loss in slid_decorators(edit)]
    ledger.evident += () if thorough else lost_entries(changed)
    told = {node for loss in ledger.evident for part in (loss.fact.node, loss.extent) for node in part.walk()}
    for comparison in ledger.comparisons:
        comparison.losses = [loss for loss in comparison.losses if loss.fact.node not in told]
    for loss in ledger.losses:
        loss.weight = weight_of(loss, before) if loss.weight == Weight.OTHER else loss.weight
    ledger.guards, ledger.effects = totals.counts()
    return ledger


def _awaits_lost_between(removed: Orphans, added: Orphans, compared: list[Comparison]) -> list[Comparison]:
    """Compare async functions that were too small to pair, all together and for lost awaits alone."""
    paired = {trace.unit for comparison in compared for trace in (comparison.old, comparison.new)}
    olds, news = (
        [trace for unit, trace in side.traces.items() if unit not in paired and "async" in unit.node.flags]
        for side in (removed, added)
    )
    if not (olds and news):
        return []
    comparison = compare_traces(removed.side, added.side, joined(olds), joined(news))
    comparison.losses = [loss for loss in comparison.losses if loss.kind == "await"]
    return [comparison] if comparison.losses else []


def _is_written_code(edit: Edit) -> bool:
    """Not declarations, and not what starts out minified, whose source has an account of its own."""
    first = edit.old or edit.new
    text = first.text.encode(errors="replace") if first and first.language != "python" else b""
    is_packed = is_minified(text, _BLOCKS_OF_A_SMALL_BUNDLE)
    return not is_packed and not edit.path.endswith((".pyi", ".d.ts"))


def _mentions_unpaired(side: Side, unit: Unit) -> bool:
    """Whether it may run a function that only its side has."""
    names = side.unpaired_names
    mentions = (node for node in unit.node.find("name", "attribute") if node.value in names)
    return bool(names) and any(
        callee in side.unpaired for node in mentions for callee in side.callees(unit.module, node)
    )


def _compare_functions(ledger: Ledger, old: Unit, news: list[Unit]) -> Comparison:
    before, after = ledger.before, ledger.after
    heir = after.heir(old) if news[0].owner else None

    def trace_new(follow: Collection[str]) -> Trace:
        return joined([trace_function(after, n, follow, _renamed_parameters(old, n), heir) for n in news])

    return compare(
        before,
        after,
        lambda follow: trace_function(before, old, follow, {}),
        trace_new,
        thorough=ledger.thorough,
    )


def _compare_with_values(ledger: Ledger) -> Iterator[Comparison]:
    """Functions whose name is now given to what a factory or a wrapper returns."""
    before, after = ledger.before, ledger.after
    for old in before.unpaired:
        module = after.project.module(old.module.path) if old.node.parent is old.module.root else None
        bindings = module.top.get(old.name, ()) if module else ()
        if module and len(bindings) == 1 and bindings[0].value.kind == "call":
            yield compare(
                before,
                after,
                partial(trace_function, before, old, renamed={}),
                partial(trace_value, after, module, bindings[0].value, old),
                thorough=ledger.thorough,
            )


def _renamed_parameters(old: Unit, new: Unit) -> dict[str, str]:
    before, after = ([param.value for param in unit.parameters] for unit in (old, new))
    gone, fresh = [n for n in before if n not in after], [n for n in after if n not in before]
    return (
        dict(zip(fresh[len(fresh) - len(gone) :], gone, strict=True)) if len(fresh) >= len(gone) > 0 else {}
    )


def _compare_modules(ledger: Ledger, edits: list[Edit]) -> Iterator[Comparison]:
    before, after = ledger.before, ledger.after
    differing = [edit for edit in edits if _own_code(edit.old) != _own_code(edit.new)]
    for language in ("python", "typescript"):
        olds = [edit.old for edit in differing if edit.old and edit.old.language == language]
        news = [edit.new for edit in differing if edit.new and edit.new.language == language]
        if olds:
            comparison = compare(
                before,
                after,
                partial(trace_modules, before, olds),
                partial(trace_modules, after, news),
                thorough=ledger.thorough,
            )
            deleted = {edit.old for edit in differing if not edit.new}
            comparison.losses = [
                loss for loss in comparison.losses if not (loss.whole and loss.fact.module in deleted)
            ]
            yield comparison


def _own_code(module: Module | None) -> list[int]:
    """The statements that run when a module is loaded."""
    statements = list(module.root.statements) if module else []
    statements += [member for s in statements if s.kind == "class" for member in s.body.statements]
    return [s.shape for s in statements if s.kind not in ("function", "class", "import", "export", "type")]
