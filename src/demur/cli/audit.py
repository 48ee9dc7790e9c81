"""`demur audit`"""

from __future__ import annotations

import argparse
import json
import shlex
from pathlib import Path

from demur.cli import outputs, terminal
from demur.proof import entry
from demur.proof.audit import report
from demur.proof.findings import EXIT_STATUS
from demur.proof.package import MANIFEST, read_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 pass, 1 fail, 2 bad input, 3 concerns."
    add = parser.add_argument
    add("package", type=Path, metavar="PACKAGE_DIR")
    add("--program", type=Path, metavar="FILE", help="for a package that holds only its digest")
    add("--tests", type=Path, metavar="FILE", help="the task's tests, where the package does not hold them")
    add(
        "--format",
        type=str.lower,
        choices=("text", "json", "markdown"),
        default="text",
        help="markdown is the scope page",
    )
    add("--scope", metavar="FILE", help="write the scope page here too")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.package.parent if arguments.package.name == MANIFEST else arguments.package
    given = {name: path for name in ("program", "tests") if (path := getattr(arguments, name))}
    command = shlex.join(
        ["demur", "audit", str(folder), *(f"--{name}={path}" for name, path in given.items())]
    )
    sources = [file for file in outputs.files_in(folder) if file.suffix in (".py", ".toml", ".lean", ".json")]
    outputs.require_safe({"--scope": arguments.scope}, [*given.values(), *sources])
    program, tests = (read_text(given[name]) if name in given else None for name in ("program", "tests"))
    with terminal.progress() as progress:
        found = entry.audit(folder, program, tests, progress)
    page = report.scope_page(found, command)
    if arguments.scope:
        terminal.save(arguments.scope, page)
    if arguments.format == "json":
        terminal.show(json.dumps(report.as_object(found, command), indent=2) + "\n")
    else:
        terminal.show(page if arguments.format == "markdown" else report.as_text(found))
    return EXIT_STATUS[found.verdict]
