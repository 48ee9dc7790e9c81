"""`demur explain`"""

from __future__ import annotations

import argparse
from importlib.resources import files

from demur.cli import terminal
from demur.gate.rules import all_rules
from demur.hosts import manual


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "rule",
        nargs="?",
        metavar="RULE",
        help="or a procedure, or a failure such as `unknown`; without one, list them",
    )
    choice.add_argument("--markdown", action="store_true", help="print the reference for all rules")
    choice.add_argument("--schema", action="store_true", help="print the JSON Schema of a check's report")


def run(arguments: argparse.Namespace) -> int:
    if arguments.schema:
        terminal.show((files("demur.report") / "report.schema.json").read_text(encoding="utf-8"))
    elif arguments.markdown:
        terminal.show(manual.reference(all_rules().values()))
    else:
        terminal.show(manual.explain(arguments.rule or ""))
    return 0
