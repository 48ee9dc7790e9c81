"""The folder of one run. A file in it is written once, and checked against its digest when it is read."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from demur.change.tree import EmptyTree, Tree
from demur.core.errors import InputError
from demur.core.files import read_file
from demur.core.tables import require_version
from demur.gate.receipt import digest_of
from demur.sandbox import files
from demur.trial import trees
from demur.trial.journal import Journal, now
from demur.trial.outcomes import EXCLUDED

REGISTRATION, CELL, MEASURES = "demur.trial.registration/1", "demur.trial.cell/1", "demur.trial.measures/1"
REPLACEMENT = "--replacement"
_MAX_DOCUMENT_BYTES = 500_000_000


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _sealed(schema: str, document: Mapping[str, Any]) -> bytes:
    whole = json.loads(json.dumps({"schema": schema, **document}))
    return json.dumps({**whole, "digest": digest_of(whole)}, indent=2).encode() + b"\n"


def _opened(file: Path, schema: str) -> dict[str, Any]:
    try:
        document = dict(json.loads(read_file(file, _MAX_DOCUMENT_BYTES)))
    except (InputError, ValueError, TypeError, RecursionError):
        raise _altered(file) from None
    kind, _, version = str(document.get("schema")).partition("/")
    if not schema.startswith(f"{kind}/"):
        raise InputError(f"{file} has the format {document.get('schema')}, and this demur reads {schema}.")
    require_version(version, schema.partition("/")[2], file)
    if document.get("digest") != digest_of(
        {key: value for key, value in document.items() if key != "digest"}
    ):
        raise _altered(file)
    return document


def _altered(file: Path) -> InputError:
    return InputError(f"{file} was changed or removed after it was archived. Put the original back.")


def _write_once(file: Path, data: bytes) -> None:
    draft = file.with_name(f".{file.name}.draft")
    draft.unlink(missing_ok=True)
    draft.write_bytes(data)
    draft.chmod(0o444)
    draft.rename(file)


@dataclass(frozen=True)
class ArchivedCell:
    folder: Path
    record: Mapping[str, Any]

    @property
    def id(self) -> str:
        return str(self.record["id"])

    @property
    def is_excluded(self) -> bool:
        return self.record["status"] in EXCLUDED

    def read(self, name: str) -> bytes:
        file = self.folder / name
        if not file.is_file() or sha256(data := file.read_bytes()) != self.record["files"][name]:
            raise _altered(file)
        return data

    def measurements(self) -> list[dict[str, Any]]:
        """Oldest first."""
        found = [*self.folder.glob("measures.json"), *sorted(self.folder.glob("measures-*.json"))]
        return [_opened(file, MEASURES) for file in found]

    def add_measurement(self, document: Mapping[str, Any], exhibits: Mapping[str, str]) -> None:
        suffix = ""
        while (self.folder / f"measures{suffix}.json").exists():
            suffix = "-" + now()[:23].replace(":", "-")
        named = {f"{name}{suffix}.json": text.encode() for name, text in exhibits.items()}
        for name, data in named.items():
            _write_once(self.folder / name, data)
        listed = {name: sha256(data) for name, data in named.items()}
        whole = {"cell": self.record["digest"], "measured": now(), **document, "exhibits": listed}
        _write_once(self.folder / f"measures{suffix}.json", _sealed(MEASURES, whole))


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._trees: dict[str, Tree] = {}

    @classmethod
    def existing(cls, folder: Path) -> Archive:
        archive = cls(folder)
        if archive.is_registered:
            return archive
        runs = sorted(
            file.parent for depth in ("*", "*/*") for file in folder.glob(f"{depth}/registration.json")
        )
        if len(runs) == 1:
            return cls(runs[0])
        if runs:
            listed = ", ".join(map(str, runs[:6]))
            raise InputError(
                f"{folder} holds {len(runs)} runs, and runs are never pooled. Name one: {listed}"
            )
        raise InputError(
            f"{folder} is not the archive of a run. `demur trial run` names the one that it writes."
        )

    @property
    def is_registered(self) -> bool:
        return (self.folder / "registration.json").is_file()

    @cached_property
    def registration(self) -> dict[str, Any]:
        return _opened(self.folder / "registration.json", REGISTRATION)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.folder / "journal.jsonl")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Two runs at once would pay twice. The lock goes with the process, however that ends."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            handle = os.open(self.folder / "journal.jsonl", os.O_WRONLY | os.O_CREAT, 0o644)
        except OSError as error:
            raise InputError(f"cannot write the archive {self.folder}: {error.strerror}.") from None
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            raise InputError(f"another demur is at work in {self.folder}. Wait for it to end.") from None
        try:
            vars(self).pop("journal", None)
            for draft in self.folder.glob(".draft-*"):
                files.remove_tree(draft)
            yield
        finally:
            os.close(handle)
            if not self.is_registered:  # nothing came of it, so leave nothing
                with contextlib.suppress(OSError):
                    if not self.journal.events:
                        (self.folder / "journal.jsonl").unlink()
                    self.folder.rmdir()
                    self.folder.parent.rmdir()

    def register(self, document: Mapping[str, Any]) -> None:
        _write_once(self.folder / "registration.json", _sealed(REGISTRATION, document))

    def settings(self) -> dict[str, Any]:
        """The study as it was registered, with the cap that was last used."""
        caps = [run["cap"] for run in self.journal.of("run") if run["cap"] is not None]
        return {**self.registration["settings"], **({"cap": caps[-1]} if caps else {})}

    def _tree_file(self, digest: str) -> Path:
        return self.folder / "trees" / f"{digest.partition(':')[2][:32]}.tar.gz"

    def keep_tree(self, tree: Tree) -> str:
        """Each tree that cells start from is stored once."""
        digest = tree.digest()
        if not (file := self._tree_file(digest)).exists():
            file.parent.mkdir(exist_ok=True)
            _write_once(file, trees.pack(trees.changes(EmptyTree(), tree)))
        return digest

    def tree(self, digest: str) -> Tree:
        if digest not in self._trees:
            file = self._tree_file(digest)
            try:
                tree = EmptyTree().overlay(trees.unpack(file.read_bytes()))
            except Exception:  # gzip and tar each fail in several ways
                raise _altered(file) from None
            if tree.digest() != digest:
                raise _altered(file)
            self._trees[digest] = tree
        return self._trees[digest]

    def final_tree(self, cell: ArchivedCell) -> Tree:
        return self.tree(cell.record["start_tree"]).overlay(trees.unpack(cell.read("changes.tar.gz")))

    def unpack(self, name: str, folder: Path) -> None:
        cell = self.cells()[name]
        final, base = self.final_tree(cell), self.tree(cell.record["base_tree"])
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {folder}: {error.strerror}. Name a new one.") from None
        trees.commit(base, folder)
        trees.write(final, folder)

    def add_cell(self, record: Mapping[str, Any], contents: Mapping[str, bytes]) -> ArchivedCell:
        """The cell's folder appears whole or not at all."""
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.folder))
        draft.chmod(0o755)
        listed = {name: sha256(data) for name, data in contents.items()}
        document = {**record, "registration": self.registration["digest"], "files": listed}
        for name, data in {**contents, "cell.json": _sealed(CELL, document)}.items():
            _write_once(draft / name, data)
        folder = self.folder / "cells" / record["id"]
        folder.parent.mkdir(exist_ok=True)
        draft.rename(folder)
        cell = ArchivedCell(folder, _opened(folder / "cell.json", CELL))
        self.journal.add("finish", cell=cell.id, digest=cell.record["digest"])
        return cell

    def cells(self) -> dict[str, ArchivedCell]:
        folders = sorted(path for path in self.folder.glob("cells/*") if path.is_dir())
        cells = {folder.name: ArchivedCell(folder, _opened(folder / "cell.json", CELL)) for folder in folders}
        for name, cell in cells.items():
            if cell.record["registration"] != self.registration["digest"] or cell.id != name:
                raise InputError(
                    f"{cell.folder} comes from another run, and runs are never pooled. Remove it."
                )
            for file in cell.record["files"]:
                cell.read(file)
        for event in self.journal.of("finish"):
            if event["cell"] not in cells or cells[event["cell"]].record["digest"] != event["digest"]:
                raise _altered(self.folder / "cells" / event["cell"])
        return cells
