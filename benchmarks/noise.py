"""How often does `demur check --static` speak up on merged commits, with each one's message as its summary?

commits/unseen.tsv lists over 600 commits of ten projects, about half of them with an agent as an author.
Tune on commits/merged.tsv, which has other projects. --draw writes such a list for more.
"""

import argparse
import csv
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import peers

from demur import api
from demur.core.errors import MissingContent

UNSEEN = Path(__file__).parent / "commits" / "unseen.tsv"
MOST_WARNED, MOST_REJECTED = 0.12, 0.01
#: The rules for wrong code behind green tests, which are also counted apart.
WRONG_CODE = {
    *("type-error", "undeclared-dependency", "broken-api", "unwired-code", "unguarded-sibling"),
    *("duplicated-code", "edited-migration", "forked-migrations", "special-cased-test", "unfinished-code"),
}
_AGENT = re.compile(r"claude|copilot|codex|cursor ?agent|devin|openhands|gemini|jules", re.IGNORECASE)
_CODE = ("*.py", "*.ts", "*.tsx")


def git(project, *arguments):
    return subprocess.check_output(["git", "-C", peers.clone(project), *arguments], text=True)


def draw(project, count, seed):
    """Yield commits since 2025 that change Python or TypeScript, as many by agents as by people."""
    fields = "--format=%H %an %(trailers:key=Co-authored-by,valueonly,separator=%x20)"
    listing = ["log", "--min-parents=1", "--no-merges", "--since=2025-01-01T00:00Z", fields, "--", *_CODE]
    commits = {"agent": [], "person": []}
    for line in git(project, *listing).splitlines():
        commit, _, authors = line.partition(" ")
        if _AGENT.search(authors):
            commits["agent"].append(commit)
        elif "[bot]" not in authors:
            commits["person"].append(commit)
    for author, found in commits.items():
        for commit in random.Random(seed).sample(found, min(count // 2, len(found))):
            yield project, commit[:12], author


def check(row):
    project, commit, started = row["repo"], row["commit"], time.process_time()
    summary = git(project, "log", "-1", "--format=%B", commit)
    report = api.check(peers.clone(project), base=f"{commit}^", head=commit, static=True, summary=summary)
    return {
        **{key: row.get(key, "") for key in ("repo", "commit", "author")},
        "verdict": report.verdict,
        "findings": [asdict(finding) for finding in report.findings],
        "unchecked": {each.rule: each.reason for each in report.checks if each.status == "inconclusive"},
        "seconds": round(time.process_time() - started, 2),
    }


def standing(result):
    return [finding for finding in result["findings"] if finding["severity"] != "note"]


def describe(result):
    for finding in standing(result):
        yield "{severity} {rule} {path}:{line} {message}".format(**finding)
    for rule, reason in result["unchecked"].items():
        yield f"inconclusive {rule}: {reason}"


def shares(results, rules=None):
    """Return the shares of commits that have a warning, and that have an error."""
    levels = [{f["severity"] for f in standing(r) if not rules or f["rule"] in rules} for r in results]
    return [sum(level in found for found in levels) / len(results) for level in ("warning", "error")]


def summarise(results):
    groups = {
        value: [result for result in results if result[key] == value]
        for key in ("repo", "author")
        for value in sorted({result[key] for result in results} - {""})
    }
    line = "{1:.1%} with a warning, {2:.1%} rejected: {0}"
    for name, group in groups.items():
        print(line.format(f"{name}, {len(group)} commits", *shares(group)))
    by_rule = Counter(rule for result in results for rule in {f["rule"] for f in standing(result)})
    print("commits by rule:", ", ".join(f"{rule} {count}" for rule, count in by_rule.most_common()))
    print(sum(result["verdict"] == "inconclusive" for result in results), "inconclusive")
    print(line.format("the rules for wrong code", *shares(results, WRONG_CODE)))
    print(line.format(f"all {len(results)} commits", *shares(results)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", nargs="?", type=Path, default=UNSEEN, help="a table with repo and commit")
    parser.add_argument("--record", type=Path, metavar="FILE", help="keep results here, and resume")
    parser.add_argument(
        "--again", metavar="REGEX", help="check again the recorded commits with a finding that matches"
    )
    parser.add_argument("--draw", nargs="+", metavar="OWNER/NAME", help="print a list, and check nothing")
    parser.add_argument("--commits", type=int, default=60, help="how many to draw from each project")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.draw:
        rows = (row for project in options.draw for row in draw(project, options.commits, options.seed))
        print(*map("\t".join, [("repo", "commit", "author"), *rows]), sep="\n")
        return 0
    rows = {row["commit"]: row for row in csv.DictReader(options.list.open(), delimiter="\t")}
    recorded = options.record.read_text().splitlines() if options.record and options.record.exists() else []
    results = {result["commit"]: result for result in map(json.loads, recorded)}
    for commit, row in rows.items():
        before = results.get(commit)
        if not before or (options.again and any(re.search(options.again, x) for x in describe(before))):
            try:
                results[commit] = check(row)
            except MissingContent as error:  # a clone may leave out its largest files
                print(row["repo"], commit, "is left out:", error)
                continue
            if options.record:
                with options.record.open("a") as file:
                    print(json.dumps(results[commit], default=str), file=file)
        for line in describe(results[commit]):
            print(row["repo"], commit, line, flush=True)
    listed = [results[commit] for commit in rows if commit in results]
    summarise(listed)
    warned, rejected = shares(listed)
    return warned > MOST_WARNED or rejected > MOST_REJECTED


if __name__ == "__main__":
    sys.exit(main())
