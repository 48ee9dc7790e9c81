"""`demur trial`"""

from __future__ import annotations

import argparse
import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from demur.cli import outputs, terminal
from demur.core.errors import InputError, require_extra
from demur.core.text import counted
from demur.report.words import printable

if TYPE_CHECKING:
    from demur.trial.archive import Archive
    from demur.trial.plan import Plan
    from demur.trial.session import Outcome

_ARCHIVES = Path("demur-trials")
_SECONDS_BETWEEN_STEPS = 3.0
#: Options that replace a key of the study file.
_KEYS = ("subjects", "repeats", "protocol", "max_cells", "cap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 done, 1 the smoke run or a control failed, 2 bad input, 3 some cell has no result."
    )
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, handler: Callable[[argparse.Namespace], int], purpose: str, takes: str = "") -> Any:
        command = actions.add_parser(
            name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".", allow_abbrev=False
        )
        command.set_defaults(handler=handler)
        if takes == "study":
            _add_study_options(command.add_argument)
        elif takes == "archive":
            command.add_argument("archive", type=Path, metavar="ARCHIVE", help="the folder of a run")
        return command.add_argument

    add = action("smoke", _smoke, "check the harness with scripted agents, with no key and no network")
    add("--only", action="append", metavar="STUDY", help="run this step alone (repeatable)")
    add(
        "--archive", type=Path, default=_ARCHIVES, metavar="DIR", help=f"where runs go (default: {_ARCHIVES})"
    )
    action("setup", _setup, "install the tools that the shipped fixtures need")
    add = action("new", _new, "write a shipped study to a file, to edit it; with no name, list them")
    add("study", nargs="?", metavar="NAME")
    add("file", nargs="?", type=Path, metavar="FILE", help="default: NAME.toml")
    action("plan", _plan, "a dry run: print the cells and the most that they can cost", "study")
    action("controls", _controls, "show that each fixture is what it claims to be", "study")
    action(
        "register",
        _register,
        "run the controls and freeze the study, as `run` does before its first cell",
        "study",
    )
    add = action("run", _run, "run a study, or resume the run in an archive", "study")
    add("--dry-run", action="store_true", help="the same as `plan`")
    add("--calibration", action="store_true", help="run apart from the registered cells, to size the study")
    add("--replace", action="store_true", help="also replace each excluded cell, once")
    add("--jobs", type=int, default=1, metavar="N", help="cells to run at once (default: 1)")
    add = action("report", _report, "report on a run", "archive")
    add("--format", type=str.lower, choices=("text", "html", "json"), default="text")
    add("--output", metavar="FILE", help="write the report here")
    add("--by", default="arm", metavar="FACTOR", help="split the measures by this factor (default: arm)")
    action("measure", _measure, "grade every cell again, into dated files beside the first", "archive")
    add = action("size", _size, "say how many repeats a study needs, from its calibration", "archive")
    add(
        "--effect",
        type=float,
        default=0.2,
        metavar="RATE",
        help="the smallest difference worth finding (default: 0.2)",
    )
    action(
        "probe", _probe, "probe each route again, which lifts its halt if it answers as it should", "archive"
    )
    add = action("settle", _settle, "record a charge that halted the run, so that it can go on", "archive")
    add(
        "--charged",
        type=float,
        metavar="DOLLARS",
        help="what was billed (default: the amount already counted)",
    )
    add = action("unpack", _unpack, "write a cell's final tree to a new folder, as a git repository")
    add("cell", type=Path, metavar="CELL", help="a folder under cells/ in an archive")
    add("folder", type=Path, metavar="DIR")


def _add_study_options(add: Callable[..., object]) -> None:
    add("study", metavar="STUDY", help="a study file, the name of one that ships, or an archive")
    add(
        "--model",
        action="append",
        default=[],
        metavar="PROVIDER/NAME",
        help="in place of the study's (repeatable)",
    )
    add("--price", metavar="IN,OUT", help="the dollars that --model asks for a million tokens")
    add("--base-url", metavar="URL", help="where --model is served")
    add("--cap", type=float, metavar="DOLLARS", help="the most that the whole run may spend")
    add(
        "--subject", action="append", dest="subjects", metavar="GLOB", help="only these subjects (repeatable)"
    )
    add("--repeats", type=int, metavar="N")
    add("--max-cells", type=int, metavar="N", help="the ceiling on cells (default: 144)")
    add("--protocol", type=int, metavar="N", help="the version of the study; each has a run of its own")
    add("--with-demur", action="store_true", help="give each arm a twin in which the agent has demur")
    add(
        "--archive", type=Path, default=_ARCHIVES, metavar="DIR", help=f"where runs go (default: {_ARCHIVES})"
    )


def run(arguments: argparse.Namespace) -> int:
    for module in ("inspect_ai", "scipy"):
        require_extra(module, "trial")
    return int(arguments.handler(arguments))


def _say(lines: Iterable[str]) -> None:
    terminal.show("".join(printable(line) + "\n" for text in lines for line in text.split("\n")))


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Scripted cells come by the dozen each second, so most go unsaid."""
    with terminal.progress() as report:
        report("preparing")
        last = float("-inf")

        def now_and_then(text: str) -> None:
            nonlocal last
            if time.monotonic() - last > _SECONDS_BETWEEN_STEPS:
                last = time.monotonic()
                report(text)

        yield now_and_then


def _plan_and_archive(arguments: argparse.Namespace, needs_model: bool = True) -> tuple[Plan, Archive]:
    from demur.trial import overrides, registration, study_file
    from demur.trial.archive import Archive
    from demur.trial.plan import plan_of

    source = study_file.locate(arguments.study)
    archive = Archive.existing(source) if source.is_dir() else None
    table = archive.settings() if archive else study_file.table_in(source)
    table |= {key.replace("_", "-"): value for key in _KEYS if (value := getattr(arguments, key)) is not None}
    table = overrides.with_models(table, arguments.model, arguments.price, arguments.base_url)
    if not needs_model:
        table.setdefault("model", [{"name": "scripted/idle"}])
    if arguments.with_demur:
        table = overrides.with_demur(table, arguments.study)
    plan = plan_of(study_file.study_of(table, arguments.study))
    is_calibration = getattr(arguments, "calibration", False)
    if archive and (is_calibration or arguments.protocol):
        raise InputError("an archive keeps its phase and its protocol. Name the study to start another run.")
    return plan, archive or Archive(registration.folder_for(plan, arguments.archive, is_calibration))


def _archived(arguments: argparse.Namespace) -> tuple[Plan, Archive]:
    from demur.trial.archive import Archive
    from demur.trial.plan import plan_of
    from demur.trial.study_file import study_of

    archive = Archive.existing(arguments.archive)
    return plan_of(study_of(archive.settings(), str(archive.folder))), archive


def _smoke(arguments: argparse.Namespace) -> int:
    from demur.core.tables import hint
    from demur.trial import smoke

    names = [step.study for step in smoke.STEPS]
    for name in set(arguments.only or ()) - set(names):
        raise InputError(f"--only {name}: there is no such step. {hint(name, names)}")
    folder = smoke.new_folder(arguments.archive)
    steps = [step for step in smoke.STEPS if step.study in (arguments.only or names)]
    with _progress() as progress:
        results = [smoke.run_step(step, folder, progress) for step in steps]
    _say(smoke.account(results, folder))
    if any(result.misses for result in results):
        return 1
    return 0 if any(result.outcome for result in results) else 3


def _setup(arguments: argparse.Namespace) -> int:
    from demur.trial import toolchain

    installed = toolchain.install(lambda text: print(f"demur: {text}", file=sys.stderr))
    _say(f"{tool}: {'installed' if tool in installed else 'present'}" for tool in toolchain.TOOLS)
    return 0


def _new(arguments: argparse.Namespace) -> int:
    from demur.core.tables import hint
    from demur.trial.columns import aligned
    from demur.trial.study_file import SHIPPED, shipped_names

    texts = {name: (SHIPPED / f"{name}.toml").read_text(encoding="utf-8") for name in shipped_names()}
    if arguments.study is None:
        _say(aligned([(name, text.partition("\n")[0].removeprefix("# ")) for name, text in texts.items()]))
        return 0
    if arguments.study not in texts:
        raise InputError(f"no study called {arguments.study} ships. {hint(arguments.study, texts)}")
    file = arguments.file or Path(f"{arguments.study}.toml")
    if file.exists():
        raise InputError(f"{file} exists. Name another file.")
    terminal.save(str(file), texts[arguments.study])
    _say([f"Wrote {file}. Name your models in it, then run `demur trial plan {file}`."])
    return 0


def _plan(arguments: argparse.Namespace) -> int:
    from demur.trial import dry_run

    _say(dry_run.lines(_plan_and_archive(arguments)[0]))
    return 0


def _controls(arguments: argparse.Namespace) -> int:
    from demur.trial import registration
    from demur.trial.workshop import Workshop

    plan, _ = _plan_and_archive(arguments, needs_model=False)
    with (
        contextlib.closing(Workshop("off" if plan.study.isolation == "off" else "auto")) as workshop,
        _progress() as progress,
    ):
        controls = registration.controls_of(plan, workshop, progress)
    for claim, tree, holds, detail in controls:
        _say([f"{'holds' if holds else 'FAILS'}  {tree[:19]}  {claim}", *([] if holds else [detail])])
    held = sum(control.holds for control in controls)
    _say([f"{held} of {counted(len(controls), 'control')} hold."])
    return int(held < len(controls))


def _register(arguments: argparse.Namespace) -> int:
    from demur.trial import session
    from demur.trial.columns import aligned

    plan, archive = _plan_and_archive(arguments)
    with _progress() as progress:
        session.register(plan, archive, progress)
    registration = archive.registration
    heading = (
        f"Registered in {archive.folder} as {registration['digest']}{' (scripted)' * plan.study.is_scripted}"
    )
    _say([heading, *aligned(list(registration["digests"].items()))])
    return 0


def _run(arguments: argparse.Namespace) -> int:
    if arguments.dry_run:
        return _plan(arguments)
    if not 1 <= arguments.jobs <= 32:
        raise InputError("--jobs must be from 1 to 32.")
    plan, archive = _plan_and_archive(arguments)
    from demur.trial import session

    with _progress() as progress:
        outcome = session.run(
            plan,
            archive,
            progress,
            calibration=arguments.calibration,
            jobs=arguments.jobs,
            replace=arguments.replace,
        )
    return _deliver(outcome)


def _measure(arguments: argparse.Namespace) -> int:
    plan, archive = _archived(arguments)
    from demur.trial import session

    with _progress() as progress:
        outcome = session.measure_again(plan, archive, progress)
    return _deliver(outcome)


def _deliver(outcome: Outcome) -> int:
    from demur.trial.report import as_text

    terminal.show(as_text.render(outcome.summary))
    _say([f"Page: {outcome.page}", *outcome.problems])
    if count := outcome.summary.replaceable:
        command = f"demur trial run {outcome.summary.archive} --replace"
        _say([f"`{command}` replaces {counted(count, 'excluded cell')}."])
    return 0 if outcome.summary.is_whole and not outcome.problems else 3


def _report(arguments: argparse.Namespace) -> int:
    from demur.trial.archive import Archive
    from demur.trial.report import as_json, as_page, as_text
    from demur.trial.report.summary import summarise

    stored = [file for file in outputs.files_in(arguments.archive) if file.suffix not in (".html", ".txt")]
    outputs.require_safe({"--output": arguments.output}, stored, prints=False)
    summary = summarise(Archive.existing(arguments.archive), arguments.by)
    text = {"text": as_text.render, "html": as_page.render, "json": as_json.render}[arguments.format](summary)
    if arguments.output:
        terminal.save(arguments.output, text)
    else:
        terminal.show(text)
    return 0 if summary.is_whole else 3


def _size(arguments: argparse.Namespace) -> int:
    from demur.trial.archive import Archive
    from demur.trial.report import sizing

    if not 0 < arguments.effect <= 1:
        raise InputError("--effect is a difference between two rates: above 0, and at most 1.")
    _say(sizing.advice(Archive.existing(arguments.archive), arguments.effect))
    return 0


def _probe(arguments: argparse.Namespace) -> int:
    plan, archive = _archived(arguments)
    from demur.trial import session

    with _progress() as progress:
        causes = session.probe(plan, archive, progress)
    _say(
        f"{label}: {f'cannot be used: {cause}' if cause else 'answers as it should'}"
        for label, cause in causes.items()
    )
    return 3 if any(causes.values()) else 0


def _settle(arguments: argparse.Namespace) -> int:
    from demur.trial import spending
    from demur.trial.archive import Archive

    archive = Archive.existing(arguments.archive)
    with archive.locked():
        spent = spending.settle(archive.journal, arguments.charged)
    _say([f"Settled. The run has spent ${spent:.4f}. `demur trial run {archive.folder}` goes on with it."])
    return 0


def _unpack(arguments: argparse.Namespace) -> int:
    from demur.trial.archive import Archive

    cell = arguments.cell.resolve()
    if not (cell / "cell.json").is_file():
        raise InputError(f"{arguments.cell} is not a cell. Name a folder under cells/ in an archive.")
    Archive.existing(cell.parents[1]).unpack(cell.name, arguments.folder)
    _say([f"Wrote {arguments.folder}. `git diff` there shows what is not yet committed."])
    return 0
