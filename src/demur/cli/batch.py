"""`demur batch`"""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from demur.change.git import Repository
from demur.cli import options, outputs, terminal
from demur.core import settings_file
from demur.core.errors import InputError
from demur.core.settings import Settings
from demur.core.text import counted
from demur.gate.request import Request, settings_from
from demur.hosts.batch import items, results, table, workers
from demur.hosts.batch.results import Job, Row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 all accepted, 1 one rejected, 2 bad input, 3 one could not be checked."
    parser.add_argument(
        "dir",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the repository, or a folder of clones",
    )
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--commits", metavar="RANGE", help="each first-parent commit of OLD..NEW, or up to a revision")
    add("--branches", nargs="+", metavar="GLOB", help="each branch that matches, against the base")
    add("--patches", type=Path, metavar="FOLDER", help="each patch file, against the base")
    add("--predictions", type=Path, metavar="FILE", help="SWE-bench predictions")
    add = parser.add_argument
    add("--tasks", type=Path, metavar="FILE", help="the task file of the predictions")
    add("--base", metavar="REV", help="for branches (the default branch) and patches (HEAD)")
    add("--output", metavar="FILE", help="add JSON Lines here, and skip the changes that it has settled")
    add("--csv", metavar="FILE", help="write the table here too")
    add("--workers", type=int, metavar="N", help="changes to check at once (one for each core)")
    add("--scheduler", metavar="ADDRESS", help="use this Dask cluster, whose workers see the same folders")
    options.add_steering(parser)


def run(arguments: argparse.Namespace) -> int:
    count = os.cpu_count() or 1 if arguments.workers is None else arguments.workers
    if count < 1:
        raise InputError("--workers must be at least 1.")
    patches = items.patch_files(arguments.patches) if arguments.patches else []
    outputs.require_safe(
        {"--output": arguments.output, "--csv": arguments.csv},
        [arguments.predictions, arguments.tasks, *options.inputs(arguments), *patches],
    )
    request, steering = _request(arguments, count)
    rows: dict[str, Row | None] = {}
    with contextlib.ExitStack() as stack:
        done, add = (
            stack.enter_context(results.journal(Path(arguments.output)))
            if arguments.output
            else ({}, terminal.show)
        )
        progress = stack.enter_context(terminal.progress(every=10))

        def jobs() -> Iterator[Job]:
            for item in _items(arguments, patches):
                if (key := item.key(steering)) not in rows:
                    rows[key] = done.get(key)
                    if key not in done or not done[key].is_final:
                        yield Job(item, key, request)

        lines = (
            workers.on_cluster(jobs(), arguments.scheduler)
            if arguments.scheduler
            else workers.locally(jobs(), count)
        )
        for number, line in enumerate(stack.enter_context(contextlib.closing(lines)), 1):
            key, row = results.row_of(line)
            if row != done.get(key):
                add(line)
            rows[key] = row
            progress(f"{counted(number, 'change')} checked")
    return _finish(table.for_review(filter(None, rows.values())), arguments)


def _request(arguments: argparse.Namespace, count: int) -> tuple[Request, str]:
    """With a text that differs whenever the checks would. Bad options are refused once, here."""
    given = {key: value for key, value in options.given(arguments).items() if key not in ("base", "output")}
    config = arguments.config and arguments.config.absolute()
    chosen = settings_from(config) if config else Settings()
    steering = repr(settings_file.as_table(replace(Request(options=given).applied_to(chosen), jobs=None)))
    # A cluster's workers stand in other folders.
    if "/" in given.get("python", ""):
        given["python"] = str(Path(given["python"]).absolute())
    if "violation" in given:
        given["violation"] = [str(Path(name).absolute()) for name in given["violation"]]
    if count > 1:
        given.setdefault("jobs", 1)
    return Request(config=config, options=given), steering


def _items(arguments: argparse.Namespace, patches: list[Path]) -> Iterator[items.Item]:
    if bool(arguments.predictions) != bool(arguments.tasks):
        raise InputError("--predictions and --tasks go together. Give both.")
    if arguments.base and (arguments.predictions or arguments.commits):
        raise InputError("commits and predictions bring their own base. Leave out --base.")
    if arguments.predictions:
        yield from items.predictions(arguments.predictions, arguments.tasks, arguments.dir.absolute())
        return
    with Repository.open(arguments.dir) as repository:
        if arguments.patches:
            yield from items.patches(repository, arguments.patches, patches, arguments.base)
        elif arguments.branches:
            yield from items.branches(repository, arguments.branches, arguments.base)
        else:
            yield from items.commits(repository, arguments.commits)


def _finish(rows: list[Row], arguments: argparse.Namespace) -> int:
    if not rows:
        raise InputError("that names no change. See `demur batch --help`.")
    if arguments.csv:
        terminal.save(arguments.csv, table.as_csv(rows))
    if arguments.output:
        terminal.show(table.as_text(rows))
    else:
        print(table.as_text(rows), end="", file=sys.stderr)
    return {"reject": 1, "accept": 0}.get(rows[0].verdict, 3)
