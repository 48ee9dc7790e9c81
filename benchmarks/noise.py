"""How often does `demur check --static` speak up on commits that maintainers merged?"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path

import peers

from demur.change.git import Repository
from demur.gate import pipeline
from demur.gate.request import Request, prepare

PROJECTS = "pallets/click encode/httpx pallets/werkzeug scrapy/scrapy honojs/hono vitejs/vite".split()


def merged_commits(clone, count, skip):
    listing = [
        "git",
        "-C",
        clone,
        "rev-list",
        "--first-parent",
        "--min-parents=1",
        f"-{count}",
        f"--skip={skip}",
    ]
    return subprocess.check_output([*listing, "HEAD"], text=True).split()


def check(clone, commit, intent):
    options = {"base": f"{commit}^", "static": True} | ({"intent": intent} if intent else {})
    with Repository.open(clone) as repository:
        return pipeline.check(*prepare(repository, Request(head=commit, options=options)))


def measure(clone, options):
    totals = Counter()
    for commit in merged_commits(clone, options.commits, options.skip):
        report = check(clone, commit, options.intent)
        findings = [finding for finding in report.findings if finding.severity != "note"]
        unanswered = [result for result in report.checks if result.status == "inconclusive"]
        totals.update(commits=1, rejected=report.verdict == "reject", inconclusive=bool(unanswered))
        totals.update(warned=any(finding.severity == "warning" for finding in findings))
        for finding in findings:
            if finding.rule in options.show or (finding.severity == "error" and not options.show):
                place = f"{finding.path}:{finding.line}"
                print(f"  {commit[:9]} {finding.severity} {finding.rule} {place} {finding.message}")
        for result in unanswered:
            print(f"  {commit[:9]} inconclusive {result.rule}: {result.reason}")
        totals.update({f"rule {finding.rule}" for finding in findings})
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="*", type=Path, help="by default, of six well-kept projects")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="start this many commits back")
    parser.add_argument("--intent")
    parser.add_argument(
        "--show", action="append", default=[], metavar="RULE", help="list this rule's findings"
    )
    options = parser.parse_args()
    worst = 0.0
    for clone in options.clones or map(peers.clone, PROJECTS):
        totals = measure(clone, options)
        worst = max(worst, totals["rejected"] / totals["commits"])
        print(
            f"{clone}: "
            + ", ".join(f"{totals[k]} {k}" for k in ("commits", "rejected", "warned", "inconclusive"))
        )
        print(
            "  commits by rule: "
            + ", ".join(f"{k[5:]} {n}" for k, n in totals.most_common() if k[:5] == "rule ")
        )
    print(f"at most {worst:.0%} rejected")
    return worst > 0.02


if __name__ == "__main__":
    sys.exit(main())
