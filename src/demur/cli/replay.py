"""`demur replay`"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from demur.change.git import Repository
from demur.cli import outputs, terminal
from demur.core.files import read_file
from demur.gate import receipt
from demur.gate.replay import Replay, replay
from demur.report import as_json, as_text
from demur.report.words import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: the verdict's if the receipt holds, 1 if it does not, 3 if it cannot be tried."
    )
    parser.add_argument("receipt", type=Path, metavar="RECEIPT")
    parser.add_argument("dir", nargs="?", type=Path, default=Path(), metavar="DIR", help="in the repository")
    parser.add_argument("--python", metavar="EXE", help="the project's interpreter on this machine")
    parser.add_argument("--format", type=str.lower, choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    outputs.require_safe({}, [arguments.receipt])
    data = read_file(arguments.receipt, receipt.MAX_BYTES)
    with Repository.open(arguments.dir) as repository, terminal.progress() as progress:
        result = replay(repository, data, str(arguments.receipt), arguments.python, progress)
    terminal.show(_as_json(result) if arguments.format == "json" else _as_text(result))
    return result.exit_status


def _as_json(result: Replay) -> str:
    outcome = {
        "holds": result.holds,
        "recorded_verdict": result.recorded_verdict,
        "differences": result.differences,
    }
    return json.dumps({**as_json.as_object(result.report), "replay": outcome}, indent=2, default=str) + "\n"


def _as_text(result: Replay) -> str:
    same = f"The receipt holds: the same change reaches the same verdict, {result.report.verdict}."
    lines = [same if result.holds else "The receipt does not hold."]
    lines += [f"  {printable(difference)}" for difference in result.differences]
    return "\n".join([*lines, "", as_text.render(result.report, colour=terminal.wants_colour())])
