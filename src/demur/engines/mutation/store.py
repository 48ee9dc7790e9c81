"""Verdicts kept from one check to the next, while code, tests and environment are unchanged."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from demur.core import installation
from demur.engines.mutation.mutant import Mutant, Verdict
from demur.frameworks.results import Run
from demur.sandbox.scratch import Scratch

_FORMAT = "demur.mutants/1"
_FILES_KEPT = 100


class Store:
    def __init__(self, scratch: Scratch, baseline: Run) -> None:
        change = scratch.change
        is_real = change.root or change.base_commit  # a control has to be run every time
        folder = installation.cache_folder() / "mutants"
        self._file = folder / f"{_circumstances(scratch, baseline)}.json" if is_real else None

    def load(self, mutants: Sequence[Mutant]) -> dict[Mutant, Verdict]:
        try:
            document = json.loads(self._file.read_bytes()) if self._file else {}
            kept = document["verdicts"] if document["format"] == _FORMAT else {}
            verdicts = {mutant: Verdict(*kept[mutant.key]) for mutant in mutants if mutant.key in kept}
        except (OSError, ValueError, LookupError, TypeError):
            return {}
        return {
            mutant: verdict
            for mutant, verdict in verdicts.items()
            if verdict.outcome in ("killed", "survived")
        }

    def save(self, verdicts: Mapping[Mutant, Verdict]) -> None:
        if self._file is None:
            return
        document = {
            "format": _FORMAT,
            "verdicts": {mutant.key: verdict for mutant, verdict in verdicts.items()},
        }
        with contextlib.suppress(OSError):
            folder = self._file.parent
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as stream:
                json.dump(document, stream)
            Path(stream.name).replace(self._file)
            for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_FILES_KEPT]:
                old.unlink()


def _circumstances(scratch: Scratch, baseline: Run) -> str:
    settings, interpreter = scratch.settings, scratch.interpreter
    holders = {test.path for test in baseline.tests}
    entries = scratch.change.head.entries.items()
    # Installing or removing a package touches the folder that holds it.
    installed = [
        interpreter.executable,
        *(p for p in interpreter.import_paths if p.name.endswith("-packages")),
    ]
    for checkout, untracked in scratch.untracked.items():
        installed += (checkout / path for path in (*untracked.files, *untracked.node_modules))
    parts = (
        installation.source_digest(),
        sorted(entry for entry in entries if scratch.roles.of(entry[0]) != "docs" or entry[0] in holders),
        [(str(path), path.stat().st_mtime_ns) for path in installed if path.exists()],
        sorted((test.path, test.name, test.outcome) for test in baseline.tests),
        (baseline.commands, settings.setup_cmd, settings.allow_network, scratch.isolation),
        [os.environ.get(name) for name in (*settings.allow_env, "TZ", "LANG", "DJANGO_SETTINGS_MODULE")],
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
