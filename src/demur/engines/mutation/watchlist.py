"""The sites that a run is to record, each with its slot."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from demur.engines.mutation import marking
from demur.engines.mutation.changed import ChangedFile, changed_files
from demur.frameworks.reach import Watch
from demur.model.edits import Edits
from demur.sandbox.guest.probe.marks import FIRST_SLOT


class Watchlist:
    def __init__(self, files: Sequence[ChangedFile], reads: Collection[str] = ()) -> None:
        """`reads` names files of which it is also asked whether a test opens them."""
        self.files = files
        sites = [site for file in files for site in file.sites]
        self.slots = {site: slot for slot, site in enumerate(sites, FIRST_SLOT)}
        self.reads = {path: slot for slot, path in enumerate(reads, FIRST_SLOT + len(sites))}

    @staticmethod
    def of_change(edits: Edits) -> Watchlist:
        return Watchlist(changed_files(edits))

    def watch(self) -> Watch | None:
        texts = {
            file.source.path: marking.for_the_probe(
                file.source, {site: self.slots[site] for site in file.sites}
            )
            for file in self.files
            if file.source.is_python
        }
        size = FIRST_SLOT + len(self.slots) + len(self.reads)
        return Watch(texts, size, self.reads) if texts or self.reads else None
