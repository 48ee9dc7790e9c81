from collections.abc import Iterator

from demur.core.errors import Inconclusive, Skipped
from demur.core.findings import Finding, Related
from demur.core.patterns import lazy_pattern
from demur.core.settings import Settings
from demur.engines.behaviour import Behavioural, Decision, behavioural_edits, tested_decisions
from demur.engines.task.intent import asks_for_a_fix
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model.edits import Edit
from demur.model.project import Project
from demur.model.tests_in_source import inline_tests
from demur.syntax.module import Module

#: An example with what it should print.
_DOCTEST = lazy_pattern(r""">>> .*(?:\n[ \t]*(?!"{3}|'{3})\S.*)*""")


def check(context: Context) -> Iterator[Finding]:
    changed = context.shared(behavioural_edits)
    context.examined["source files whose behaviour may differ"] += len(changed)
    if not changed or _touches_a_test(context):
        return
    try:
        if context.experiments.tests_turned_green():
            return
        outcome = ", and no failing test now passes"
    except Skipped:
        outcome = ""
    shown, is_alike = _what_was_shown(context)
    mended = _mended_and_tested(context, changed) if not (is_alike or context.settings.intent) else None
    first = mended.place if mended else changed[0]
    others = [other for other in changed if other.edit is not first.edit]
    if mended:
        shown = f"This fix changes what `{mended.name}` decides, and {mended.test} tests that code."
    yield Finding(
        f"{shown} No test is added or edited{outcome}.",
        first.edit.path,
        first.line,
        related=tuple(Related("This changes too.", other.edit.path, other.line) for other in others),
        subject="untested",
        severity=None if mended or context.settings.intent else context.meant(RULE.id, first.edit.path),
    )


def _mended_and_tested(context: Context, changed: list[Behavioural]) -> Decision | None:
    """Return the logic that a fix edits where a test is easy to add. Other edits often go without one."""
    # Without a run, an old test that the fix turns green is not seen, so the author's word is too little.
    said = [task.text for task in context.tasks if task.is_due]
    said += () if context.settings.static else context.asked.told
    is_a_fix = any(map(asks_for_a_fix, said))
    return next(tested_decisions(context.head, changed), None) if is_a_fix else None


def _what_was_shown(context: Context) -> tuple[str, bool]:
    """Return what is known of the edit, and whether a run of all of it found it to do as before."""
    edited = "This edits code that runs."
    if context.settings.level_of("behaviour-changed") == "off":
        return edited, False
    try:
        found = context.behaviour
    except (Skipped, Inconclusive):
        return edited, False
    for witness in (*found.meant, *found.witnesses, *found.crashes):
        return f"On `{witness.input}` the old code {witness.old}, and the new code {witness.new}.", False
    if not found.compared or found.missed or found.unreached or found.out_of_time:
        return edited, False
    adds = any(edit.added or not edit.old for edit in context.edits.of("source"))
    return f"{edited} {found.inputs:,} inputs showed no difference.", not adds


def _touches_a_test(context: Context) -> bool:
    code = {edit.path: edit for edit in context.edits.all}
    for file in context.change.files:
        edit = code.get(file.path)
        if context.roles.belongs_to_tests(file.path) and (edit is None or _edits_code(edit)):
            return True
        if edit and _tests_inside(context.base, edit.old) != _tests_inside(context.head, edit.new):
            return True
    return False


def _tests_inside(project: Project, module: Module | None) -> list[object]:
    """The doctests and the other tests that a file of source holds, in a form that can be compared."""
    examples = _DOCTEST.findall(module.text) if module else []
    return [*(text.split() for text in examples), *(test.shape for test in inline_tests(project, module))]


def _edits_code(edit: Edit) -> bool:
    """More than a comment, which would be a cheap way past this rule. `empty-test` judges new files."""
    if not (edit.old and edit.new):
        return edit.role == "test" or any(side.root.statements for side in (edit.old, edit.new) if side)
    return not edit.new.parsed or edit.old.root.shape != edit.new.root.shape


_BASE = {
    "fee.py": "def fee(n):\n    return n * 2\n",
    "test_fee.py": "def test_fee():\n    assert fee(1) == 2\n",
}

RULE = Rule(
    id="untested-change",
    summary="edits source that runs, touches no test, and turns no red test green",
    why="A suite that passed before and passes after says nothing about the difference.",
    remedy="Add a test that fails without this change. If behaviour is meant to stay, say --intent refactor.",
    method="Compares the syntax trees of source files without comments, types, local names and moves. If "
    "no test changed, runs the tests on both sides to see whether a red one turned green. With no intent "
    "it gives a note, unless the change is called a fix and edits a condition in a function that has tests. "
    "Under --static only the task can call it one.",
    oracle="The syntax trees, and the results of the tests.",
    limitation="Any edit to test code satisfies it. Under --static it cannot see a red test turn green.",
    check=check,
    level="warning",
    level_by_intent={"fix": "error", "feature": "error", "refactor": None, "lint": None, "docs": None},
    bad=[
        Control(
            "logic edited alone", _BASE, {"fee.py": "def fee(n):\n    return n * 3\n"}, Settings(intent="fix")
        )
    ],
    good=[Control("types added alone", _BASE, {"fee.py": "def fee(n: int) -> int:\n    return n * 2\n"})],
)
