"""`demur controls`"""

from __future__ import annotations

import argparse
import json

from demur.cli import terminal
from demur.gate.controls import run_controls
from demur.gate.rules import all_rules, rule_named
from demur.report.words import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rules", nargs="*", metavar="RULE", help="only these rules")
    parser.add_argument("--static", action="store_true", help="leave out the rules that run code")
    parser.add_argument("--format", type=str.lower, choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    rules = [rule_named(name) for name in arguments.rules] or list(all_rules().values())
    results = []
    for rule in (rule for rule in rules if not (arguments.static and rule.runs_code)):
        own = run_controls(rule)
        results += own
        if arguments.format == "text":
            faults = [f"FAILED {rule.id}: {result.name}: {result.fault}" for result in own if result.fault]
            fine = f"ok     {rule.id}: flags {len(rule.bad)} known-bad, passes {len(rule.good)} look-alike"
            terminal.show("".join(f"{printable(line)}\n" for line in faults or [fine]))
    held = sum(not result.fault for result in results)
    if arguments.format == "json":
        listed = [{**result._asdict(), "holds": not result.fault} for result in results]
        terminal.show(json.dumps({"schema": "demur.controls/1", "controls": listed}, indent=2) + "\n")
    else:
        terminal.show(f"{held} of {len(results)} controls hold\n")
    return int(held < len(results))
