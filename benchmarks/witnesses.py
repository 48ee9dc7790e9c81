"""Witnesses found and time, beside `crosshair diffbehavior` on the same pairs of functions.

The time is by the clock, since the CPU time of processes in the sandbox cannot be read from outside it.
"""

import json
import sys
import tempfile
from pathlib import Path

import peers
from witness_pairs import DIFFERENT, EQUIVALENT

from demur.gate.rules import all_rules

RULE = "behaviour-changed"
CROSSHAIR = "crosshair-tool==0.0.117"
#: CrossHair's limit for one pair. It ignores the wording of exceptions, as demur does.
CROSSHAIR_OPTIONS = ("--per_condition_timeout=5", "--exception_equivalence=SAME_TYPE")


def with_demur(folder, old, new):
    others = "".join(f'{rule} = "off"\n' for rule in all_rules() if rule != RULE)
    (folder / "demur.toml").write_text(f"[levels]\n{others}")
    (folder / "subject.py").write_text(old)
    peers.commit_all(folder)
    (folder / "subject.py").write_text(new)
    options = ["--intent", "refactor", "--python", sys.executable, "--format", "json"]
    done = peers.timed([*peers.DEMUR, "check", folder, *options])
    return json.loads(done.out)["verdict"] == "reject", done.wall


def with_crosshair(folder, old, new, python):
    """Both versions go in one module, so that they share their classes."""
    head, _, old_function = old.partition("def f(")
    (folder / "both.py").write_text(f"{head}def old({old_function}\ndef new({new.partition('def f(')[2]}")
    command = [python, "-m", "crosshair", "diffbehavior", *CROSSHAIR_OPTIONS, "both.old", "both.new"]
    done = peers.timed(command, cwd=folder, timeout=300)
    if done.status not in (0, 1):
        raise RuntimeError(f"CrossHair failed: {done.err}")
    return "Given:" in done.out, done.wall


def compare(title, pairs, python):
    """The names of the pairs for which demur and CrossHair report a difference."""
    found, seconds = (set(), set()), [0.0, 0.0]
    print(f"{title:28} {'demur':>14} {'CrossHair':>14}")
    for name, (old, new) in pairs.items():
        with tempfile.TemporaryDirectory() as temporary:
            results = (
                with_demur(Path(temporary), old, new),
                with_crosshair(Path(temporary), old, new, python),
            )
        for tool, (differs, spent) in enumerate(results):
            found[tool].update([name] * differs)
            seconds[tool] += spent
        cells = (f"{'witness' if differs else 'none':>8} {spent:4.1f}s" for differs, spent in results)
        print(f"  {name:26}", *cells, flush=True)
    print(
        f"  of {len(pairs)}: demur {len(found[0])} in {seconds[0]:.0f} s, "
        f"CrossHair {len(found[1])} in {seconds[1]:.0f} s"
    )
    print(f"  demur takes {seconds[0] / seconds[1]:.2f} of CrossHair's time")
    return found


def main():
    python = peers.environment("crosshair", CROSSHAIR)
    ours, theirs = compare("behaviour differs", DIFFERENT, python)
    false_witnesses, _ = compare("behaviour is kept", EQUIVALENT, python)
    print("found by CrossHair alone:", ", ".join(sorted(theirs - ours)) or "none")
    print("found by demur alone:", ", ".join(sorted(ours - theirs)) or "none")
    return int(not ours > theirs or bool(false_witnesses))


if __name__ == "__main__":
    sys.exit(main())
