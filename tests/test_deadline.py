import sys
import time

import pytest
from hosts.shop import BASE, GUTTED, TAX

from demur.change.git import Repository
from demur.core.budget import Deadline
from demur.core.errors import Inconclusive
from demur.gate import pipeline
from demur.gate.request import Request, prepare


def cut_short(repo, files):
    """The report of a check whose time ends as it first runs code."""
    repo.commit(BASE)
    repo.write(files)
    deadline = Deadline(reason="time is up")
    with Repository.open(repo.path) as repository, deadline:
        change, settings = prepare(repository, Request(options={"python": sys.executable}))
        return pipeline.check(change, settings, lambda _: deadline.cancel())


def test_what_was_found_in_time_still_counts(repo):
    report = cut_short(repo, GUTTED)
    assert (report.verdict, report.findings[0].rule) == ("reject", "gutted-module")


def test_what_was_not_reached_is_no_pass(repo):
    report = cut_short(repo, {"tax.py": TAX.replace("net // 5", "net * 2 // 10")})
    tests = next(check for check in report.checks if check.rule == "failing-tests")
    assert (report.verdict, tests.status, tests.reason) == ("inconclusive", "inconclusive", "time is up")


def test_work_that_never_looks_at_the_deadline_is_interrupted():
    with pytest.raises(Inconclusive, match="time is up"), Deadline(0.1, "time is up").limiting():
        time.sleep(3600)
