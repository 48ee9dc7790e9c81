"""`demur waive`"""

from __future__ import annotations

import argparse
import contextlib
import json
import re
from pathlib import Path

from demur.change.git import Repository
from demur.change.intake import read_change
from demur.cli import terminal
from demur.core import settings_file
from demur.core.errors import InputError
from demur.core.settings import Settings
from demur.gate import waivers
from demur.gate.rules import all_rules
from demur.hosts import shown
from demur.hosts.install.edit import Edit
from demur.report.words import printable

_REASON = re.compile(r"""\breason *= *("{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|"(?:[^"\\]|\\.)*"|'[^']*')""")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "fingerprint", metavar="FINGERPRINT", help="as the report shows it, in square brackets"
    )
    parser.add_argument("dir", nargs="?", type=Path, default=Path(), metavar="DIR", help="in the repository")
    parser.add_argument("--reason", metavar="TEXT", default="", help="why this is meant, for the reviewer")


def run(arguments: argparse.Namespace) -> int:
    fingerprint, reason = arguments.fingerprint.strip("[] ").lower(), " ".join(arguments.reason.split())
    if not re.fullmatch(r"[0-9a-f]{16}", fingerprint):
        raise InputError(
            f"{arguments.fingerprint!r} is no fingerprint. A report shows one as [3f1c0b9a7d2e4f60]."
        )
    with Repository.open(arguments.dir) as repository:
        if not (root := repository.root):
            raise InputError("a waiver goes in the work tree, and this repository has none.")
        edit, finding = _settings_of(root), shown.lately(root).get(fingerprint, "")
        if not (written := _waivers_in(edit, edit.old).get(fingerprint)):
            _add(edit, fingerprint, reason, finding)
        elif reason and reason != written:
            _reword(edit, fingerprint, reason)
        name = edit.path.name
        staged = read_change(repository, staged=True).head.entries
        work_tree = read_change(repository, base=repository.find_commit("HEAD")).head.entries
        is_all_staged = staged.get(name) == work_tree.get(name)
        waivers.vouch(root, fingerprint)
        if edit.changes:
            edit.apply()
        is_staged = is_all_staged and repository.stage(name)
    lines = [
        f"Waived {finding or fingerprint}: {reason or written}"
        if finding or written
        else f"No check in this work tree has shown {fingerprint}. Run `demur check` to see it hold.",
        f"That is in {name}, which is staged. Commit it with the change."
        if is_staged
        else f"That is in {name}. Stage it, and commit it with the change.",
    ]
    terminal.show("".join(printable(line) + "\n" for line in lines))
    return 0


def _settings_of(root: Path) -> Edit:
    if not (root / "demur.toml").exists():
        project = Edit(root / "pyproject.toml")
        if settings_file.table_in(project.old.encode(errors="replace"), "pyproject.toml", is_pyproject=True):
            return project
    return Edit(root / "demur.toml")


def _add(edit: Edit, fingerprint: str, reason: str, finding: str) -> None:
    if not reason:
        raise InputError("a waiver needs --reason TEXT, which the reviewer reads.")
    start = edit.old.rstrip("\n") if edit.old.strip() else f"version = {settings_file.VERSION}"
    table = "tool.demur.waiver" if re.search(r"(?m)^\[+tool\.demur\b", start) else "waiver"
    remark = f"  # {finding}" if finding else ""
    edit.new = f'{start}\n\n[[{table}]]\nfingerprint = "{fingerprint}"{remark}\nreason = {_quoted(reason)}\n'
    try:
        is_read = fingerprint in _waivers_in(edit, edit.new)
    except InputError:
        is_read = False
    if not is_read:
        raise edit.refusal("has its waivers in a form that cannot be added to", f"Write them as [[{table}]]")


def _reword(edit: Edit, fingerprint: str, reason: str) -> None:
    """Put the reason of the person who confirms a waiver in place of its author's."""
    wanted = {**_waivers_in(edit, edit.old), fingerprint: reason}
    for old in _REASON.finditer(edit.old):
        edit.new = f"{edit.old[: old.start(1)]}{_quoted(reason)}{edit.old[old.end(1) :]}"
        with contextlib.suppress(InputError):
            if _waivers_in(edit, edit.new) == wanted:
                return
    raise edit.refusal("has this waiver's reason in a form that cannot be replaced", "Edit it there")


def _quoted(reason: str) -> str:
    return json.dumps(reason, ensure_ascii=False).replace("\x7f", r"\u007f")


def _waivers_in(edit: Edit, text: str) -> dict[str, str]:
    name = edit.path.name
    table = settings_file.table_in(text.encode(errors="replace"), name, is_pyproject=name == "pyproject.toml")
    return dict(settings_file.updated(Settings(), table, name, all_rules()).waivers)
