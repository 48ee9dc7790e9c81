"""Does `demur check --static` point at what real commits lost, and stay quiet on real refactors?

Each loss in `commits/` is confirmed by the later commit that put it back. The lists are model-labelled.
"""

import argparse
import json
from pathlib import Path

import peers

from demur import api

LISTS = Path(__file__).parent / "commits"
RULES = ("dropped-guard", "dropped-effect", "unhandled-variant", "broken-reference", "gutted-module")
NEAR = 10


def checked(name, intent):
    """Yield each commit of a list with its findings about losses, notes included."""
    for row in map(json.loads, (LISTS / name).read_text().splitlines()):
        commit = row["commit"]
        report = api.check(
            peers.clone(row["repo"]), base=f"{commit}^", head=commit, static=True, intent=intent
        )
        yield row, [finding for finding in report.findings if finding.rule in RULES]


def is_at(finding, loss):
    if loss["kind"] == "reference":
        return finding.rule == "broken-reference"
    old_lines = (
        at.line or 0 for at in (finding, *finding.related) if (at.path, at.side) == (loss["path"], "base")
    )
    return any(abs(line - loss["line"]) <= NEAR for line in old_lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unseen", action="store_true", help="the lists that demur was not tuned on")
    parser.add_argument("--intent", choices=["refactor"])
    options = parser.parse_args()
    prefix, outcomes, alarms = "unseen_" * options.unseen, [], []
    for row, findings in checked(f"{prefix}losses.jsonl", options.intent):
        levels = {finding.severity for finding in findings if is_at(finding, row)}
        outcomes.append("found" if levels - {"note"} else "noted" if levels else "missed")
        print(outcomes[-1], row["repo"], row["commit"][:12], flush=True)
    for row, findings in checked(f"{prefix}refactors.jsonl", options.intent):
        alarms.append(any(finding.severity != "note" for finding in findings))
        print("alarm" if alarms[-1] else "quiet", row["repo"], row["commit"][:12], flush=True)
    print(
        f"{outcomes.count('found')} of {len(outcomes)} losses found, and {outcomes.count('noted')} more in "
        f"notes. Alarms on {sum(alarms)} of {len(alarms)} refactors."
    )


if __name__ == "__main__":
    main()
