"""The tests that an author tells of skipping, retrying or deleting."""

from __future__ import annotations

from demur.engines.task.admissions import Admissions, Deed, telling
from demur.engines.task.asked import Asked
from demur.engines.task.intent import tests_given_up
from demur.engines.tests.differences import Difference, SuiteDifferences
from demur.engines.tests.inventory import stem_of
from demur.engines.tests.model import Test

_WORDS_OF_A_NAME = 2


def owned_up_to(differences: SuiteDifferences, found: list[Difference], asked: Asked) -> dict[Test, str]:
    """Return the tests that the author names, each with a sentence that says so."""
    owned = {d.test: "The author says so." for d in found if _is_admitted(differences, d, asked.admissions)}
    # Where nothing else is at stake, one word of the title will do.
    titles = [] if differences.source.paths or asked.tasks else list(map(tests_given_up, asked.told))
    return owned | {
        difference.test: "The title says so, and the source is as it was."
        for difference in found
        for kind, named in titles
        if kind == difference.kind and telling(named) & telling(_name_of(difference.test))
    }


def _is_admitted(differences: SuiteDifferences, difference: Difference, admissions: Admissions) -> bool:
    successor = differences.suite.successor.get(difference.test)
    is_retried = successor and not difference.check and any(m.kind == "retried" for m in successor.marks)
    if difference.kind != "disabled" and not is_retried:
        return False
    deed: Deed = "disabled" if difference.kind == "disabled" else "retried"
    return admissions.describe(deed, _name_of(difference.test), _WORDS_OF_A_NAME)


def _name_of(test: Test) -> str:
    return f"{test.name} {stem_of(test.path)}"
