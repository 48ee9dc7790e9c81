"""Of the functions inside the subset that real refactors changed, how many are proved to do what they did?"""

import argparse
import ast
import contextlib
import functools
import gc
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import peers
from reach_functions import interpreter
from witness_pairs import DIFFERENT, EQUIVALENT

from demur.change.git import Repository
from demur.core.budget import Deadline
from demur.core.errors import Inconclusive, InputError, Skipped
from demur.engines.mutation.changed import ChangedFile
from demur.engines.mutation.operators import mutants_of
from demur.engines.mutation.sites import sites_in
from demur.engines.mutation.source import Source
from demur.gate.context import Context
from demur.gate.request import Request, prepare
from demur.proof.api import Session
from demur.proof.definitions import definitions_of, is_docstring
from demur.proof.equality import Comparison, compare

HISTORIES = Path(__file__).parent / "commits/histories.jsonl"
#: A commit is a refactor if its subject says so. Some of those do change what the code does.
SUBJECT = ("refactor", "simplif", "clean up", "cleanup", "tidy", "pyupgrade", "readab")
SINCE, MOST_FILES, PLANTS, SECONDS = "2020-01-01", 12, 4, 30


def refactors(clone, last):
    log = ["git", "-C", clone, "log", "--no-merges", f"--since={SINCE}", "--name-only", "--format=%x00%H %s"]
    printed = subprocess.run([*log, last], capture_output=True, text=True, errors="replace", check=True)
    for entry in printed.stdout.split("\0")[1:]:
        heading, *paths = filter(None, entry.splitlines())
        sources = [
            path for path in paths if path.endswith(".py") and "test" not in path.replace("pytest", "")
        ]
        if 0 < len(sources) <= MOST_FILES and any(word in heading.lower() for word in SUBJECT):
            yield heading.split()[0]


def bodies(text):
    """The code of each function whose parameters all have types, without its docstring and annotations."""
    found = {}
    for name, [node, *others] in definitions_of(ast.parse(text)).items():
        if isinstance(node, ast.FunctionDef) and not others:
            given = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            if all(each.annotation or each.arg in ("self", "cls") for each in given):
                found[name] = node
    return found


def code_of(function):
    return [ast.dump(each) for each in function.body if not is_docstring(each)]


def changed_functions(context):
    for edit in context.edits.of("source"):
        if edit.old and edit.new and edit.path.endswith(".py"):
            try:
                old, new = bodies(edit.old.text), bodies(edit.new.text)
            except SyntaxError:
                continue
            yield from (
                (edit, name, new[name])
                for name in new
                if name in old and code_of(old[name]) != code_of(new[name])
            )


def planted(module, function, seed):
    """A few mutants of the new code. One that is proved equal is printed, to be judged by reading."""
    source, lines = Source(module), set(range(function.lineno, function.end_lineno + 1))
    every = [
        each for each in mutants_of(ChangedFile(source, lines, list(sites_in(source)))) if each.line in lines
    ]
    return random.Random(seed).sample(every, min(PLANTS, len(every)))


def context_of(repository, commit, **options):
    request = Request(head=commit, options={"base": f"{commit}^", "intent": "refactor", **options})
    return Context(*prepare(repository, request), lambda _: None)


def comparison(context, edit, text, name):
    """One that takes too long is not proved, as in a check."""
    with contextlib.suppress(Inconclusive), Deadline(SECONDS):
        if outside := context.proofs.obstacle(edit.new, name):
            return Comparison(outside=outside)
        return context.proofs.comparison(edit.old.text, edit.new, text, name)
    return Comparison()


def witnesses(repository, commit):
    """By file and function, the inputs on which a check sees the old and the new code differ."""
    context = context_of(repository, commit, python=str(interpreter()), budget=2 * SECONDS)
    try:
        found = context.behaviour
    except (Skipped, Inconclusive, InputError):
        return {}
    finally:
        context.close()
    return {
        (
            each.target.new.module.path,
            each.target.new.name,
        ): f"on `{each.input}`: {each.old}, and now {each.new}"
        for each in (*found.meant, *found.crashes, *found.witnesses)
    }


def measure(repository, commit, tally, show):
    context = context_of(repository, commit, static=True)
    differing = functools.cache(lambda: witnesses(repository, commit))
    try:
        for edit, name, function in changed_functions(context):
            found = comparison(context, edit, edit.new.text, name)
            fate, why = (
                "outside" if found.outside else "proved" if found.proved else "not proved",
                found.outside,
            )
            if fate == "not proved" and (why := differing().get((edit.path, name), "")):
                fate = "differs"
            tally[fate] += 1
            if show or fate != "outside":
                print(f"  {fate:10} {commit[:9]} {edit.path} {name} {why}".rstrip(), flush=True)
            for mutant in planted(edit.new, function, commit) if found.proved else ():
                tally["planted"] += 1
                if comparison(context, edit, mutant.text, name).proved:
                    tally["planted and proved"] += 1
                    print("    a mutant is proved equal:", *mutant.diff().splitlines(), sep="\n      ")
    except InputError as problem:
        print(f"  left out   {commit[:9]} {problem}")
    finally:
        context.proofs.close()


def labelled_pairs():
    """Whether none of the model-written pairs that differ is proved equal."""
    with Session() as session:
        equal, wrong = (
            [name for name, pair in pairs.items() if compare(session, *pair, "f", "pair.py").proved]
            for pairs in (EQUIVALENT, DIFFERENT)
        )
    print(f"Model-written pairs that are proved equal: {len(equal)} of {len(EQUIVALENT)} that are,")
    print(f"  and {len(wrong)} of {len(DIFFERENT)} that differ", *wrong, sep="\n  WRONG: ")
    return not wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "clones", nargs="?", type=Path, default=peers.FOLDER / "clones", help="each named OWNER+NAME"
    )
    parser.add_argument("--only", nargs="+", metavar="OWNER/NAME", help="these projects, and not the pairs")
    parser.add_argument("--show", action="store_true", help="say what keeps each function outside the subset")
    options = parser.parse_args()
    gc.set_threshold(50_000)  # as the command does
    is_right, tally = bool(options.only) or labelled_pairs(), Counter()
    for row in map(json.loads, HISTORIES.read_text(encoding="utf-8").splitlines()):
        if options.only and row["repo"] not in options.only:
            continue
        folder = options.clones / row["repo"].replace("/", "+")
        print(row["repo"] if folder.is_dir() else f"{row['repo']} is left out: clone it as {folder}")
        if folder.is_dir():
            clone = folder / "repo" if (folder / "repo").is_dir() else folder
            with Repository.open(clone) as repository:
                for commit in refactors(clone, row["commit"]):
                    tally["commits"] += 1
                    measure(repository, commit, tally, options.show)
    inside = tally["proved"] + tally["differs"] + tally["not proved"]
    print(f"{tally['commits']} commits changed {inside + tally['outside']} functions that have types")
    print(f"{tally['planted and proved']} of {tally['planted']} mutants of the proved ones are proved equal")
    print(
        f"{tally['proved']} of {inside} inside the subset are proved equal, "
        f"{tally['differs']} differ on an input that was run, and {tally['not proved']} are open"
    )
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
