"""The fast path: collect once, then fork for each mutant and swap the function's code."""

from __future__ import annotations

import json
import time
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from demur.engines.mutation import marking
from demur.engines.mutation.coverage import Coverage
from demur.engines.mutation.mutant import Mutant, Verdict
from demur.engines.mutation.sites import Site
from demur.engines.mutation.worker import Worker
from demur.frameworks.reach import NO_TEST
from demur.frameworks.results import Run, Selection, TestResult
from demur.sandbox.files import read_regular
from demur.sandbox.guest.probe.swapping import PROOF
from demur.syntax.node import EMPTY, Node

_GRACE_SECONDS = 2
_QUICK_SECONDS = 0.02
_SLOW_QUEUE_SECONDS = 2
_VERDICTS_LIMIT = 64 << 20


def tests_for(site: Site, coverage: Coverage) -> list[TestResult]:
    """Return the tests to run in a fork, or none where a site's mutants need a fresh process."""
    if not (coverage.baseline.reach.forkable and site.source.is_python) or site in coverage.elsewhere:
        return []
    passing = [test for test in coverage.baseline.tests if test.outcome == "passed" and test.path]
    if site.function and (covering := [test for test in passing if test.id in coverage.tests[site]]):
        return _quick_and_varied_first(covering)
    files = {path: rank for rank, path in enumerate(coverage.neighbours(site))}
    near = [test for test in passing if test.path in files]
    return sorted(_quick_and_varied_first(near), key=lambda test: files[test.path])


def _quick_and_varied_first(tests: list[TestResult]) -> list[TestResult]:
    seen: Counter[tuple[str, str]] = Counter()
    keys = {}
    for test in tests:
        seen[test.path, test.name] += 1
        keys[test.id] = max(test.seconds, _QUICK_SECONDS), seen[test.path, test.name] > 2
    return sorted(tests, key=lambda test: keys[test.id])


def _needs_a_new_import(site: Site, coverage: Coverage) -> bool:
    return not site.function or "lambda" in _outermost(site).flags or coverage.tests[site] == {NO_TEST}


def try_in_forks(
    mutants: Sequence[Mutant], coverage: Coverage, worker: Worker, deadline: float
) -> dict[Mutant, Verdict]:
    """Return the verdicts that forks reach. A mutant that is missing or `unsure` has not been judged."""
    suite, baseline = worker.suite, worker.baseline
    queues = {site: tests_for(site, coverage) for site in {mutant.site for mutant in mutants}}
    wanted = {test.id for queue in queues.values() for test in queue}
    tests = [test for test in baseline.tests if test.id in wanted]
    numbers = {test.id: number for number, test in enumerate(tests)}
    name, root = suite.scratch.fresh_name(), suite.workspace.location
    jobs, answers = suite.scratch.tools / f"jobs-{name}", suite.workspace.out / f"verdicts-{name}"
    with jobs.open("w", encoding="utf-8") as stream:
        for number, queue in _turns(mutants, queues):
            site = mutants[number].site
            job = {
                "number": number,
                "file": str(root / site.path),
                "tests": [numbers[test.id] for test in queue],
                "is_partial": len(queue) < len(queues[site]),
                **_code(mutants[number], _needs_a_new_import(site, coverage)),
            }
            stream.write(json.dumps(job) + "\n")
    orders = {
        "root": str(root),
        "tests": list(_described(tests, baseline)),
        "files": sorted({str(root / mutant.site.path) for mutant in mutants}),
        "jobs": str(jobs),
        "verdicts": str(answers),
        "deadline": deadline,
        "writable": [str(root), str(suite.workspace.tmp), str(suite.workspace.home)]
        + ["/tmp"] * suite.scratch.has_namespaces,  # the command's own, which its forks share
    }
    with worker.tidying_up():
        suite.run(
            Selection.of(tests),
            lambda *_: time.monotonic() > deadline + _GRACE_SECONDS,
            only=baseline.reach.forkable,
            orders={"forks": orders},
        )
    verdicts = {}
    for line in read_regular(answers, _VERDICTS_LIMIT).splitlines():
        try:
            answer = json.loads(line)
            killer = tests[answer["test"]].id if answer["outcome"] == "killed" else ""
            other = Verdict("survived") if answer["outcome"] == "survived" else Verdict("unsure")
            verdicts[mutants[answer["number"]]] = Verdict("killed", killer) if killer else other
        except (ValueError, LookupError, TypeError):
            continue
    return verdicts


def _turns(
    mutants: Sequence[Mutant], queues: Mapping[Site, list[TestResult]]
) -> Iterator[tuple[int, list[TestResult]]]:
    """Yield each mutant's number with tests for it. Slow tests come last, to spare the budget."""
    postponed = []
    for number, mutant in enumerate(mutants):
        queue = queues[mutant.site]
        elapsed = list(accumulate(test.seconds for test in queue))
        if elapsed[-1] > _SLOW_QUEUE_SECONDS and len(queue) > 1:
            postponed.append((number, queue))
            queue = queue[: max(1, bisect(elapsed, _SLOW_QUEUE_SECONDS / 4))]
        yield number, queue
    yield from postponed


def _described(tests: list[TestResult], baseline: Run) -> Iterator[dict[str, Any]]:
    seen: Counter[tuple[str, str]] = Counter()
    places = {}
    for test in baseline.tests:
        places[test.id] = seen[test.path, test.name]
        seen[test.path, test.name] += 1
    for test in tests:
        yield {
            "id": test.id,
            "path": test.path,
            "name": test.name,
            "place": places[test.id],
            "seconds": test.seconds,
        }


def _outermost(site: Site) -> Node:
    return next(
        (n for n in reversed([site.function, *site.function.ancestors()]) if n.kind == "function"), EMPTY
    )


def _code(mutant: Mutant, reimports: bool) -> dict[str, Any]:
    site = mutant.site
    code = (
        {"text": marking.rewritten(site.source, {site: PROOF}, [mutant])} if reimports else _function(mutant)
    )
    return {"line": mutant.line, "function": site.function.line, "reimports": reimports, **code}


def _function(mutant: Mutant) -> dict[str, Any]:
    """Describe the mutant's outermost function, to be compiled on its own lines and in its own classes."""
    site, source = mutant.site, mutant.site.source
    function = _outermost(site)
    line = min(node.line for node in (function, *function.decorators))
    span = source.offset(line), source.end(function)
    indent = source.indent(line)
    classes = [f"class {node.value}:" for node in function.ancestors() if node.kind == "class"][::-1]
    headings = [indent[:depth] + text for depth, text in enumerate(classes or ["if 1:"] * bool(indent))]
    lambdas = [node.line for node in function.find("function") if "lambda" in node.flags]
    return {
        "heading": "\n" * (line - 1 - len(headings)) + "".join(text + "\n" for text in headings),
        "text": marking.rewritten(source, {site: PROOF}, [mutant], span),
        "start": span[0],
        "end": span[1],
        "crowded": any(lambdas.count(node.line) > 1 for node in (site.function, *site.function.ancestors())),
        "lazy_annotations": any(
            alias.value == "annotations"
            for node in source.module.nodes("import")
            if node.value == "__future__"
            for alias in node
        ),
    }
