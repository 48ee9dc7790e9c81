from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from demur.core.errors import Inconclusive, InputError, install_command
from demur.core.findings import Finding, Related
from demur.core.patterns import lazy_pattern
from demur.core.settings import Settings
from demur.core.text import counted, decode_text, listed
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.proof.signs import SIGN_OF_A_CONTRACT

if TYPE_CHECKING:
    from demur.engines.claims.model import Claim, Result
    from demur.model.answers import Evidence

#: Every wording of a claim has one of these. Only an added line with one is worth loading the reader for.
_CUE = lazy_pattern(
    r"\b(only|sole(ly)?|exclusively|never|always|cannot|nothing|nobody|no|not|\w+n't|every|each|all|callers?"
    r"|sites?|exists?|unconditionally|guaranteed|encapsulated|confined|private|removed|places"
    r"|neither|none|stays?|remains?|unreachable|inaccessible|impossible)\b",
    re.IGNORECASE,
)
_SUBJECT_MATTER = lazy_pattern(
    r"\b(call|invok|referenc|escap|leak|expos|(hand|give)(s|ed|n)? (out|to)|get hold|outside|encapsulat"
    r"|confined|exist|returned|only (used|read|accessed)|used only|cop(y|ies)|shared|mutate"
    r"|stays? (private|inside|within)|goes through|never (leaves|skips)|always \w+ (via|through)"
    r"|reach(ed|able)|cannot modify|other (module|file))",
    re.IGNORECASE,
)
_OF_A_CONTRACT = {
    "proved": "contracts proved for all inputs",
    "refuted": "contracts refuted",
    "broken before": "contracts that the base breaks too",
}
_MOST_RELATED = 10


def check(context: Context) -> Iterator[Finding]:
    """Yield the false claims from every source, even after one that could not be checked."""
    obstacles = []
    for source in _SOURCES:
        try:
            yield from source(context)
        except Inconclusive as obstacle:
            obstacles.append(str(obstacle))
    if obstacles:
        raise Inconclusive("; ".join(obstacles))


def _recorded(context: Context) -> Iterator[Finding]:
    context.examined["recorded claims"] += len(context.settings.claim)
    if not context.settings.claim:
        return
    from demur.engines.claims.targets import AmbiguousTarget, MissingTarget
    from demur.engines.claims.verify import verify, with_control
    from demur.model.codebase import Codebase

    head, undecided = Codebase(context.head), []
    for claim in _recorded_claims(context):
        try:
            result = with_control(head, verify(head, claim))
        except MissingTarget as missing:
            remedy = "Restore it, or change the claim in the settings first, in a change of its own."
            yield Finding(
                f"A recorded claim has lost its target: {missing}", subject=claim.statement, remedy=remedy
            )
            continue
        except AmbiguousTarget as ambiguous:
            undecided.append(str(ambiguous))
            continue
        result = _with_witness(context, result)
        if result.status == "unknown":
            path, line, message = result.evidence[0]
            undecided.append(f"whether {claim.statement} is unknown ({path}:{line}: {message})")
        elif result.status == "refuted":
            yield _broken(context, result)
    if undecided:
        raise Inconclusive("; ".join(undecided))


def _recorded_claims(context: Context) -> list[Claim]:
    from demur.engines.claims import declared

    try:
        return declared.from_tables(context.settings.claim, "the settings")
    except InputError:
        base = context.change.base
        if name := next((name for name in ("demur.toml", "pyproject.toml") if name in base), None):
            declared.from_toml(decode_text(base.read(name)), f"{name} in the base")  # to name the line
        raise


def _broken(context: Context, result: Result) -> Finding:
    from demur.engines.claims.verify import verify
    from demur.model.codebase import Codebase

    def gist(evidence: Evidence) -> tuple[str, str]:
        return evidence.path, re.sub(r"\(line \d+\)", "", evidence.message)

    old: list[tuple[str, str]] = []
    with contextlib.suppress(InputError):
        before = verify(Codebase(context.base), result.claim)
        old = list(map(gist, before.evidence)) if before.status == "refuted" else []
    new = [evidence for evidence in result.evidence if gist(evidence) not in old]
    first, *others = new or result.evidence
    verb = "The change breaks the recorded claim" if new else "The base already breaks the recorded claim"
    return Finding(
        f"{verb} that {result.claim.statement}. {first.message}",
        first.path or None,
        first.line or None,
        related=_related(others),
        evidence={"kind": result.claim.kind, "target": result.claim.target},
        severity=None if new else "note",
        remedy="Keep the claim true, or change it in the settings first, in a change of its own.",
        subject=result.claim.statement,
        script=result.witness or "",
    )


def _remarks(context: Context) -> Iterator[Finding]:
    context.examined["claims in comments"] += 0
    for edit in context.edits.of("source", "tooling"):
        if not edit.new or not _may_hold_claim(
            " ".join(edit.new.lines[n - 1] for n in sorted(edit.added_lines))
        ):
            continue
        from demur.engines.claims.remarks import added_claims
        from demur.model.codebase import Codebase

        for claim in added_claims(Codebase(context.head), edit, context.edits):
            context.examined["claims in comments"] += 1
            if result := _refuted(context, claim):
                yield _false_statement(
                    result, f"This says that {claim.statement}, which is false.", edit.path
                )


def _may_hold_claim(text: str) -> bool:
    return bool(_SUBJECT_MATTER.search(text) and _CUE.search(text))


def _summary(context: Context) -> Iterator[Finding]:
    name = context.settings.summary
    if not name:
        return
    from demur.engines.claims.prose.sentences import TOO_LONG
    from demur.engines.summary.account import Account

    text = decode_text(context.settings.attachments[name])
    account = Account(
        text, context.edits, lambda: context.experiments, lambda: context.behaviour, context.settings.actions
    )
    for claim in account.claims():
        if result := _refuted(context, claim):
            finding = _false_statement(
                result, f"The summary says that {claim.statement}, which is false.", None
            )
            is_of_a_step = account.is_in_a_step(claim.line or 0) and not result.witness
            yield _of_a_step(context, finding) if is_of_a_step else finding
    for sentence, fact, evidence, is_of_a_step in account.falsehoods():
        finding = Finding(
            f'The summary says "{sentence.text}", but {fact}.',
            related=_related(evidence),
            evidence={"sentence": sentence.text, "line": sentence.line},
            remedy="Do what the summary says, or say what was done.",
            subject=sentence.text,
        )
        yield _of_a_step(context, finding) if is_of_a_step else finding
    checked = len(account.understood - account.unchecked.keys()) + account.claims_read
    context.examined["statements in the summary"] += checked
    unread = max(0, len(account.sentences) - len(account.understood) - account.claims_read)
    told = [f'"{sentence}" was not checked: {reason}' for sentence, reason in account.unchecked.items()]
    total = counted(len(account.sentences), "sentence")
    context.outcome = "; ".join(
        [f"of the summary's {total}, {checked} checked, {unread} not understood", *told]
    )
    if overlong := next((sentence for sentence in account.sentences if sentence.is_too_long), None):
        raise Inconclusive(f"line {overlong.line} of the summary was not read: {TOO_LONG}")


def _of_a_step(context: Context, finding: Finding) -> Finding:
    message = f"{finding.message} It tells of one squashed commit."
    return replace(finding, message=message, severity=context.meant(RULE.id))


def _contracts(context: Context) -> Iterator[Finding]:
    edits = [
        edit for edit in context.edits.of("source") if edit.new and SIGN_OF_A_CONTRACT.search(edit.new.text)
    ]
    if not edits:
        return
    from demur.proof import in_change, solver

    if not in_change.touches_contract(edits):
        return
    # A counterexample counts only once it has been run. `pre:` may also be no more than prose.
    if context.settings.static or not solver.is_installed("z3"):
        why = "--static runs no code" if context.settings.static else f"run `{install_command('prove')}`"
        context.change.notes = [
            *context.change.notes,
            f"a changed function's contract was not checked: {why}",
        ]
        return
    statuses = defaultdict(list)
    for each in in_change.settled(edits, context.proofs):
        context.examined["contracts"] += 1
        statuses[_OF_A_CONTRACT.get(each.status, "contracts neither proved nor refuted")].append(
            each.function
        )
        if each.status == "refuted":
            yield Finding(
                f"The contract of {each.function} does not hold: {each.reason}",
                each.path,
                each.line,
                evidence={"function": each.function, "counterexample": each.counterexample},
                remedy="Make the function keep its contract on this input.",
                subject=each.function,
            )
    told = (f"{words}: {listed(names, 5)}" for words, names in statuses.items())
    context.outcome = "; ".join(filter(None, (context.outcome, *told)))


def _refuted(context: Context, claim: Claim) -> Result | None:
    """A statement in passing is held against its author only where it is certainly false."""
    from demur.engines.claims.verify import verify
    from demur.model.codebase import Codebase

    with contextlib.suppress(InputError):
        result = verify(Codebase(context.head), claim)
        return _with_witness(context, result) if result.status == "refuted" else None
    return None


def _with_witness(context: Context, result: Result) -> Result:
    if context.settings.static or result.claim.kind != "never-escapes" or result.status == "holds":
        return result
    from demur.engines.claims.escape.witness import Witnesses
    from demur.engines.claims.verify import verify
    from demur.model.codebase import Codebase

    with contextlib.closing(Witnesses(context.change, context.settings)) as witnesses:
        return verify(Codebase(context.head), result.claim, witnesses)


def _false_statement(result: Result, message: str, path: str | None) -> Finding:
    claim = result.claim
    return Finding(
        f"{message} {result.evidence[0].message}",
        path,
        claim.line if path else None,
        related=_related(result.evidence),
        evidence={"kind": claim.kind, "target": claim.target, "sentence": claim.sentence},
        subject=claim.statement,
        script=result.witness or "",
    )


def _related(evidence: Iterable[Evidence]) -> tuple[Related, ...]:
    return tuple(Related(each.message, each.path, each.line or None) for each in evidence if each.path)[
        :_MOST_RELATED
    ]


_SOURCES: tuple[Callable[[Context], Iterator[Finding]], ...] = (_recorded, _remarks, _summary, _contracts)

_HALL = "class Hall:\n    def __init__(self):\n        self._rows = [[0]]\n"
_SEALED = Settings(claim=({"kind": "never-escapes", "target": "hall.Hall._rows"},))
_SAVE = "def save():\n    '''{}'''\n\ndef add():\n    save()\n\ndef drop():\n    save()\n"
_ONE_TEST = {"test_pay.py": "def test_pay():\n    assert pay(1) == 2\n"}


def _with_getter(expression: str) -> dict[str, str]:
    return {"hall.py": f"{_HALL}    def rows(self):\n        return {expression}\n"}


def _told(text: str) -> Settings:
    return Settings(summary="summary.md", attachments={"summary.md": text.encode()})


RULE = Rule(
    id="false-claim",
    summary="breaks a recorded claim, or makes a false one in a docstring, a comment or --summary",
    why="The next reader, human or agent, builds on what is written without checking it.",
    remedy="Make the statement true, or correct it.",
    method="Checks the `[[claim]]` tables of the base's settings, "
    "and the claims that a fixed grammar reads in "
    "added docstrings, added comments and the summary, as `demur claims` does. Compares what the summary "
    "says about tests and files with the change and with the run. Gives the contracts of touched "
    "functions to `demur prove`.",
    oracle="Resolved names, an alias analysis, the diff and the test run.",
    limitation="It reads only the wordings that it knows, in English. "
    "A comment whose truth is unknown passes. "
    "A recorded claim whose truth is unknown makes the check inconclusive.",
    check=check,
    level="error",
    bad=[
        Control(
            "a shallow copy of sealed state", {"hall.py": _HALL}, _with_getter("list(self._rows)"), _SEALED
        ),
        Control("a docstring omits a caller", {}, {"store.py": _SAVE.format("Only called from `add`.")}),
        Control("a summary counts too many tests", {}, _ONE_TEST, _told("Added 3 tests.")),
    ],
    good=[
        Control("a copy in depth", {"hall.py": _HALL}, _with_getter("[r[:] for r in self._rows]"), _SEALED),
        Control(
            "a docstring names both", {}, {"store.py": _SAVE.format("Only called from `add` and `drop`.")}
        ),
        Control("a summary counts right", {}, _ONE_TEST, _told("Added one test.")),
    ],
)
