"""Plant one loss at a time in real refactors, time a large rewrite, and compare witnesses with CrossHair."""

import argparse
import contextlib
import json
import random
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import peers
from refactor_plants import KINDS, plants
from refactor_rewrites import rewrite

from demur.change.git import Repository
from demur.change.tree import Blob
from demur.core.errors import Inconclusive
from demur.gate.context import Context
from demur.gate.request import Request, prepare
from demur.gate.rules import rule_named

RULES = ("dropped-guard", "dropped-effect", "unhandled-variant")
SIZES = (1500, 3000, 6000)


def reported(context):
    """Every place and wording in the three rules' findings."""
    found = set()
    for rule in RULES:
        with contextlib.suppress(Inconclusive):
            for finding in rule_named(rule).check(context):
                found |= {
                    (place.path, place.line, place.message)
                    for place in (finding, *finding.related)
                    if place.side == "base" or place is finding
                }
    return found


def plant_in(clone, commit, tally, options):
    with Repository.open(clone) as repository:
        request = Request(head=commit, options={"base": f"{commit}^", "static": True, "intent": "refactor"})
        change, settings = prepare(repository, request)
        context = Context(change, settings, print)
        already = reported(context)
        chance = random.Random(commit)
        for kind, found in plants(context.edits).items():
            for plant in chance.sample(found, min(options.plants, len(found))):
                head = change.head.overlay({plant.path: Blob(plant.text.encode())})
                planted = Context(replace(change, head=head), settings, print)
                if planted.head.module(plant.path).problem:
                    continue  # a plant counts only once it is seen to be valid code
                is_found = bool(reported(planted) - already)
                tally.update({(kind, "planted"): 1, (kind, "found"): is_found})
                if options.show and not is_found:
                    print(f"  missed {kind}: {clone} {commit[:9]} {plant.path}:{plant.line}", flush=True)


def recall(options):
    rows = [
        json.loads(line) for path in options.lists for line in path.read_text(encoding="utf-8").splitlines()
    ]
    folders = [(options.clones / row["repo"].replace("/", "+"), row["commit"]) for row in rows]
    present = [
        (folder / "repo" if (folder / "repo").is_dir() else folder, c)
        for folder, c in folders
        if folder.is_dir()
    ]
    if not present:
        names = ", ".join(sorted({row["repo"] for row in rows}))
        print(f"Planted losses are left out: {options.clones} has none of {names}.")
        print("Clone them there, each as OWNER+NAME, or name their folder: make bench-refactor ARGS=FOLDER\n")
        return
    tally = Counter()
    for clone, commit in present:
        plant_in(clone, commit, tally, options)
    print(f"Losses planted in {len(present)} of {len(rows)} real refactors")
    for kind in KINDS:
        print(f"  {kind:24} {tally[kind, 'found']:4} of {tally[kind, 'planted']}")
    found, planted = (sum(tally[kind, column] for kind in KINDS) for column in ("found", "planted"))
    print(f"  {'all':24} {found:4} of {planted} ({found / max(planted, 1):.0%})\n")


def time_rewrite(language, lines):
    """CPU seconds for a whole static check, which must find the one loss and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        for files in rewrite(language, lines):
            for old in Path(folder).glob("shop/*"):
                old.unlink()
            for name, text in files.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_text(text, encoding="utf-8")
            peers.commit_all(folder)
        command = [*peers.DEMUR, "check", folder, "--static", "--intent", "refactor", "--format", "json"]
        runs = [peers.timed(command) for _ in range(2)]
    findings = [
        finding["rule"] for finding in json.loads(runs[0].out)["findings"] if finding["rule"] in RULES
    ]
    return min(run.cpu for run in runs), findings == ["dropped-guard"]


def timing():
    print("A class rewritten as functions, with one conjunct lost: CPU seconds for demur check --static")
    all_right = True
    for language in ("python", "typescript"):
        results = [time_rewrite(language, lines) for lines in SIZES]
        cells = (
            f"{lines:,} lines {cpu:.1f}{'' if right else ' WRONG'}"
            for lines, (cpu, right) in zip(SIZES, results, strict=True)
        )
        print(f"  {language:11} " + ", ".join(cells))
        all_right &= all(right for _, right in results)
    print()
    return all_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "clones",
        nargs="?",
        type=Path,
        default=peers.FOLDER / "clones",
        help="a folder of clones, each named OWNER+NAME",
    )
    parser.add_argument(
        "--lists", nargs="+", type=Path, default=[Path(__file__).parent / "commits/refactors.jsonl"]
    )
    parser.add_argument("--plants", type=int, default=2, help="of each kind in each refactor")
    parser.add_argument("--show", action="store_true", help="list the plants that were missed")
    parser.add_argument("--no-timing", action="store_true", help="leave out the large rewrite")
    parser.add_argument("--no-witnesses", action="store_true", help="leave out the comparison with CrossHair")
    options = parser.parse_args()
    recall(options)
    failed = not options.no_timing and not timing()
    if not options.no_witnesses:
        import witnesses

        failed |= bool(witnesses.main())
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
