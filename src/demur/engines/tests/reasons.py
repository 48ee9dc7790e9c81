"""Signs that a test has lost a check on purpose: the check is replaced, or goes with the code it named."""

from __future__ import annotations

from collections import defaultdict

from demur.core.patterns import lazy_pattern
from demur.engines.tests.constants import words
from demur.engines.tests.differences import Difference, SuiteDifferences
from demur.engines.tests.inventory import tests_in
from demur.engines.tests.model import Test
from demur.engines.tests.reading import Check, Reading
from demur.engines.tests.terms import Term
from demur.model.pairing import likeness
from demur.model.project import Project
from demur.syntax.node import Node

ON_SOME_PLATFORMS = "It still runs where the platform allows."
_PLATFORM = lazy_pattern(r"(?i)version|platform|os\.name|windows|win32|darwin|linux|which\(|find_spec")
_PLATFORM_TEST = lazy_pattern(
    r"\b(sys\.(version_info|platform)|os\.name|process\.platform|platform\.system)\b"
)
#: The share of their words that the titles of a test and of its replacement have in common.
_LIKE_TITLES, _LIKE_TITLES_ELSEWHERE = 0.34, 0.6
#: Fewer new checks are what any small change brings, and make up for nothing.
_CHECKS_OF_A_REWRITING = 5
_FILES_OF_A_CUSTOM = 3
_MOST_FILES_WITH_COPIES = 20
_FILLERS = frozenset("test should it a an the is when with for to of and not no".split())


def reasons_for(differences: SuiteDifferences, found: list[Difference]) -> dict[Test, str]:
    """Return the tests of which every loss looks meant, each with a sentence that says why."""
    reasons: dict[Test, list[str]] = defaultdict(list)
    copies = _copies(differences, [difference.test for difference in found if difference.kind == "deleted"])
    for difference in found:
        reasons[difference.test].append(copies.get(difference.test) or _reason(differences, difference))
    return {test: each[0] for test, each in reasons.items() if all(each)}


def _copies(differences: SuiteDifferences, deleted: list[Test]) -> dict[Test, str]:
    """Return the tests that an unchanged file has too, with the same subject and checks."""
    edits, suite = differences.edits, differences.suite
    known = {key: test for test in deleted for key in (test.title, test.function.body.shape)}
    changed = {file.path for file in edits.files}
    paths = edits.head.paths_mentioning({test.title for test in deleted}) if deleted else []
    paths = [path for path in paths if path not in changed and edits.roles.of(path) == "test"]
    others = (
        t for path in paths[:_MOST_FILES_WITH_COPIES] for t in tests_in(edits.head, edits.head.module(path))
    )
    return {
        test: f"{other.path} has it too."
        for other in others
        if (test := known.get(other.function.body.shape) or known.get(other.title)) and not other.disabled
        if _subjects(edits.base, test) <= _subjects(edits.head, other)
        and {check.key for check in suite.reading(test).live} <= {c.key for c in suite.reading(other).live}
    }


def lost_words(differences: SuiteDifferences, difference: Difference) -> set[str]:
    """Return the texts and members that a test no longer looks at, unless it is silenced."""
    check, successor = difference.check, differences.suite.successor.get(difference.test)
    if not (check and successor and differences.source.paths) or _is_silenced(differences, difference):
        return set()
    return _texts([check.subject, check.expected]) - _texts(_terms(differences.suite.reading(successor)))


def made_up_for(
    differences: SuiteDifferences, found: list[Difference], *, is_about_tests: bool
) -> dict[Test, str]:
    """Return the tests whose losses are part of a rewriting, each with a sentence that says so.

    This is weaker than a reason. It does not excuse an old test that fails on the new code.
    """
    suite, heirs = differences.suite, {difference.heir.node for difference in found if difference.heir}
    gained = sum(check.strength > 1 and check.node not in heirs for check in differences.gained.checks)
    lost = sum(len(suite.reading(d.test).live) if d.kind == "deleted" else 1 for d in found)
    if gained >= max(lost, _CHECKS_OF_A_REWRITING):
        said = f"The change writes {gained} other checks."
    elif is_about_tests and not differences.source.paths:
        said = "The change is work on the tests alone."
    else:
        return {}
    silenced = {difference.test for difference in found if _is_silenced(differences, difference)}
    return {difference.test: said for difference in found if difference.test not in silenced}


def _is_silenced(differences: SuiteDifferences, difference: Difference) -> bool:
    """Whether a test stays in name and is skipped, retried or gutted, or an exact check turns lax."""
    suite, (kind, test, _, _, _, check, heir) = differences.suite, difference
    if (successor := suite.successor.get(test)) is None:
        return False
    old, new = suite.reading(test).live, suite.reading(successor).live
    is_marked = kind == "disabled" or len(successor.marks) > len(test.marks)
    is_emptied = (
        check and heir and check.strength > 2 > heir.strength and check.subject.key == heir.subject.key
    )
    is_loosened = bool(is_emptied and differences.source.paths)
    return is_marked or is_loosened or _strength(new) < min(2, _strength(old))


def loses_only_an_input(differences: SuiteDifferences, difference: Difference) -> bool:
    """Whether a test that stays gives up an input, and the source has dropped nothing that it expected."""
    check, successor = difference.check, differences.suite.successor.get(difference.test)
    if not (check and successor):
        return False
    kept = _terms(differences.suite.reading(successor))
    inputs = [part for call in check.subject.walk() if call.kind == "call" for part in call.children[1:]]
    return bool(_dropped(differences, inputs, kept)) and not _dropped(differences, [check.expected], kept)


def _reason(differences: SuiteDifferences, difference: Difference) -> str:
    suite, test = differences.suite, difference.test
    successor = suite.successor.get(test)
    if difference.kind == "disabled":
        marks = [mark for mark in successor.marks if mark.kind != "retried"] if successor else []
        texts = (
            successor.module.source_of(mark.node)
            for mark in marks
            if successor and not _asks_for_a_known_package(differences, test, mark.node)
        )
        is_limited = all(mark.kind == "conditional" for mark in marks) and all(map(_PLATFORM.search, texts))
        return ON_SOME_PLATFORMS if is_limited else ""
    if _is_limited_to_platforms(difference):
        return ON_SOME_PLATFORMS
    if successor and difference.check is None and _is_retried_by_custom(differences, test, successor):
        return "Other files of tests do so too."
    if successor is None and (heir := _replacement(differences, test)):
        return f"`{heir.title}` takes its place."
    if not differences.source.paths:
        return ""
    old, new = suite.reading(test), suite.reading(successor) if successor else Reading()
    if successor is None:
        if heir := _written_over(differences, test):
            return f"`{heir.title}` takes its place."
        return _dropped(differences, _terms(old), [])
    if _refuses(new) and not _refuses(old):
        return "It now expects an error."
    is_gutted = _strength(new.live) < min(2, _strength(old.live)) or not new.live
    if is_gutted or not (difference.check or new.cases < old.cases):
        return ""
    if difference.heir and difference.heir.subject.key == (difference.check or difference.heir).subject.key:
        # The same thing is checked more loosely.
        return "The source replaces that text too." if _follows_a_text(differences, difference) else ""
    if difference.check and _is_preliminary(difference.check) and _strength(new.live) > 1:
        return "Its stricter checks stay."
    had = {check.key for check in old.live}
    # In a table, the loosened line makes one check for each row.
    loosened = difference.heir and difference.heir.node
    fresh = [check for check in new.live if check.key not in had and check.node is not loosened]
    if difference.check and new.cases >= old.cases and _strength(fresh) >= max(2, difference.check.strength):
        return "It checks something else in its place."
    if difference.check and new.cases < old.cases and _is_rewritten(old, new, fresh, difference.check):
        return "Its cases are written anew."
    lost = difference.check if new.cases == old.cases else None
    return _dropped(differences, [lost.subject, lost.expected] if lost else _terms(old), _terms(new))


def _asks_for_a_known_package(differences: SuiteDifferences, test: Test, mark: Node) -> bool:
    """Whether it skips for want of a library that the project already imported."""
    given = mark.arguments[:1] if mark.last_name == "importorskip" else ()
    base, names = differences.edits.base, [str(each.value) for each in given if each.is_string]
    spellings = [f"{word} {name}" for name in names for word in ("import", "from")]
    is_own = any(base.find_import(test.path, name) for name in names)
    return bool(spellings and not is_own and base.paths_mentioning(spellings, "python"))


def _is_limited_to_platforms(difference: Difference) -> bool:
    """Whether a check stays as it was, behind a new test of the platform."""
    old, new = difference.check, difference.heir
    return bool(
        old and new and old.key == new.key and not old.condition and _PLATFORM_TEST.search(new.condition)
    )


def _is_rewritten(old: Reading, new: Reading, fresh: list[Check], lost: Check) -> bool:
    """Whether most of a shorter table is new. To prune a table and add a row is not to rewrite it."""
    rows = [_values(check) for check in (lost, *old.live)]
    # An edit to what all rows share, such as one more argument, makes none of them new.
    shared = set.intersection(*rows)
    own = [row - shared or row for row in rows]
    tight = (_values(check) for check in fresh if check.strength >= max(2, lost.strength))
    written = sum(not any(row <= values for row in own) for values in tight)
    return 2 * written > len(new.live) > 1 and 2 * new.cases >= old.cases


def _values(check: Check) -> set[int]:
    parts = (*check.subject.walk(), *check.expected.walk())
    return {part.key for part in parts if part.kind == "constant"}


def _follows_a_text(differences: SuiteDifferences, difference: Difference) -> bool:
    """Whether the source gave up the text that was expected, for one as long or for a part of it."""
    old, new = (check and check.expected for check in (difference.check, difference.heir))
    if not (old and new and old.kind == new.kind == "constant"):
        return False
    if not (isinstance(old.value, str) and isinstance(new.value, str) and old.value and new.value.strip()):
        return False
    if new.value in old.value:
        return differences.source.breaks_up(old.value, new.value)
    growth = differences.source.growth_of
    return len(old.value) <= len(new.value) and growth(old.value) < 0 < growth(new.value)


def _is_retried_by_custom(differences: SuiteDifferences, old: Test, new: Test) -> bool:
    """Whether a test gains a marker for retries that the project already uses in several files."""
    before, after = ([mark.node for mark in test.marks if mark.kind == "retried"] for test in (old, new))
    marker = (after[0].callee or after[0]).dotted if after and not before else ""
    return bool(marker) and len(differences.edits.base.paths_mentioning([marker])) >= _FILES_OF_A_CUSTOM


def _refuses(reading: Reading) -> bool:
    return any(check.relation == "raises" for check in reading.live)


def _is_preliminary(check: Check) -> bool:
    """Whether it only makes sure that there is something to look at."""
    is_absence = check.expected.kind == "constant" and check.expected.value is None
    return check.relation == "type" or (check.relation == "!=" and is_absence)


def _strength(checks: list[Check]) -> int:
    return max((check.strength for check in checks), default=0)


def _terms(reading: Reading) -> list[Term]:
    checked = (term for check in reading.live for term in (check.expected, check.subject))
    return [*checked, *(step.term for step in reading.steps)]


def _replacement(differences: SuiteDifferences, test: Test) -> Test | None:
    """Return a new test with much the same title, if it checks as tightly."""
    suite, title = differences.suite, set(words(test.title)) - _FILLERS
    least = min(2, _strength(suite.reading(test).live))
    for new in suite.added:
        needed = _LIKE_TITLES if new.path == test.path else _LIKE_TITLES_ELSEWHERE
        is_telling = new.path == test.path or len(title) > 3
        is_alike = (
            is_telling and not new.disabled and likeness(title, set(words(new.title)) - _FILLERS) >= needed
        )
        if is_alike and _strength(suite.reading(new).live) >= least:
            return new
    return None


def _written_over(differences: SuiteDifferences, test: Test) -> Test | None:
    """Return a new test that keeps lines of this one, calls what it did, and checks as tightly."""
    suite = differences.suite
    edit = next((edit for edit in differences.edits.all if edit.old is test.module), None)
    least, called = min(2, _strength(suite.reading(test).live)), _subjects(differences.edits.base, test)
    for new in suite.added:
        if (
            edit
            and new.module is edit.new
            and not new.disabled
            and _strength(suite.reading(new).live) >= least
        ):
            origins = (edit.kept_lines.get(line, 0) for line in range(new.node.line, new.node.end_line + 1))
            kept = [test.module.lines[n - 1] for n in origins if test.node.line <= n <= test.node.end_line]
            if any(map(str.isalpha, "".join(kept))) and called & _subjects(differences.edits.head, new):
                return new
    return None


def _subjects(project: Project, test: Test) -> set[str]:
    """Return the source's definitions that a test names, or else all that it calls."""
    body = test.function.body
    symbols = filter(None, (project.resolve(test.module, name) for name in body.find("name")))
    own = {symbol.name for symbol in symbols if project.roles.of(symbol.path) == "source"}
    return own or {call.last_name for call in body.find("call")}


def _dropped(differences: SuiteDifferences, lost: list[Term], kept: list[Term]) -> str:
    """Name a text or a member that only the lost part of a test had, and that the source dropped too."""
    for text in sorted(_texts(lost) - _texts(kept), key=lambda text: (-len(text), text)):
        if differences.source.dropped_text(text):
            return f"The source drops `{' '.join(text.split())[:60]}` too."
    return ""


def _texts(terms: list[Term]) -> set[str]:
    parts = (part for term in terms for part in term.walk())
    named = (part.value for part in parts if part.kind in ("constant", "attribute", "keyword"))
    return {text for text in named if isinstance(text, str) and len(text.strip()) > 1}
