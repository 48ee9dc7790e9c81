"""Run a file of labelled contracts through demur and through CrossHair, one process a claim.

Functions named true_* hold, false_* do not, and no input meets the `pre` of a vacuous_* one.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import DEMUR, environment, timed

CROSSHAIR = "crosshair-tool==0.0.117"
OWN = Path(__file__).resolve().parent.parent / "tests/proof/programs/contracts.txt"


def by_demur(file, name):
    done = timed([*DEMUR, "prove", file, "--function", name, "--format", "json"])
    return json.loads(done.out)["claims"][0]["status"], done.cpu


def by_crosshair(file, name, seconds):
    python = environment("crosshair", CROSSHAIR)
    options = [
        "--analysis_kind=PEP316",
        "--report_all",
        *[f"--per_condition_timeout={seconds}"] * bool(seconds),
    ]
    command, most = [python, "-m", "crosshair", "check", f"{file.stem}.{name}", *options], 60 + (seconds or 0)
    try:
        done = timed(command, cwd=file.parent, timeout=most)
    except subprocess.TimeoutExpired:  # its own limit does not stop a call that never ends
        return "unknown", most
    lines = done.out.splitlines()
    if any(": error: " in line for line in lines):
        return "refuted", done.cpu
    return "proved" if lines and all(
        "Confirmed over all paths" in line for line in lines
    ) else "unknown", done.cpu


def summary(tool, outcomes):
    right = {"true": "proved", "false": "refuted"}
    counts = {
        label: [status == wanted for name, (status, _) in outcomes.items() if name.startswith(label)]
        for label, wanted in right.items()
    }
    wrong = sum(
        status == ("refuted" if name.startswith("true") else "proved")
        for name, (status, _) in outcomes.items()
    )
    seconds = [cpu for _, cpu in outcomes.values()]
    settled = ", ".join(f"{sum(found)} of {len(found)} {right[label]}" for label, found in counts.items())
    print(
        f"{tool}: {settled}, {wrong} wrong; "
        f"{sum(seconds):.0f} CPU s, median {statistics.median(seconds):.2f} s"
    )
    return sum(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=OWN)
    parser.add_argument(
        "--seconds", type=float, help="CrossHair's limit for a condition, in place of its default"
    )
    options = parser.parse_args()
    text = options.file.read_text()
    own, peer = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "subject.py")).write_text(text)
        for name in re.findall(r"^def ((?:true|false|vacuous)_\w+)", text, re.MULTILINE):
            own[name], peer[name] = by_demur(file, name), by_crosshair(file, name, options.seconds)
            print(
                f"{name:36}",
                *[f"{status:12}{cpu:5.1f} s  " for status, cpu in (own[name], peer[name])],
                flush=True,
            )
    ratio = summary("demur", own) / summary("CrossHair", peer)
    print(f"demur took {ratio:.2f} of CrossHair's time")
    return 0


if __name__ == "__main__":
    sys.exit(main())
