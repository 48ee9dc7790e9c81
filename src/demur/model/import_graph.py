"""Which of the project's modules an import loads."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from demur.model.imports import Import, imports_of, uses
from demur.model.project import Project
from demur.syntax.module import Module
from demur.syntax.node import Node


class ImportGraph:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._loaded: dict[str, list[str]] = {}

    def loaded_by(self, importer: str, entry: Import) -> list[str]:
        """The module that it names, then the packages above that."""
        path = self._project.find_import(importer, entry.specifier)
        if path is None:
            return []
        if not importer.endswith((".py", ".pyw")):
            return [path]
        target = (entry.name and self._project.python_imports.submodule(path, entry.name)) or path
        return list(dict.fromkeys([target, *self.packages_above(target)]))

    def packages_above(self, path: str) -> list[str]:
        folders = path.split("/")[:-1] if path.endswith((".py", "/")) else []
        files = ("/".join([*folders[:depth], "__init__.py"]) for depth in range(len(folders), 0, -1))
        return [file for file in files if file in self._project.tree]

    def directly_loaded(self, path: str) -> list[str]:
        """What running a module's top level imports."""
        if path not in self._loaded:
            module = self._project.module(path)
            entries = running_imports(module) if module else []
            self._loaded[path] = [found for entry in entries for found in self.loaded_by(path, entry)]
        return self._loaded[path]

    def reached(self, starts: Iterable[str], besides: Collection[str] = ()) -> Iterator[str]:
        """These modules and all that they load, nearest first. Each is parsed only after it is given."""
        queue = [path for path in dict.fromkeys(starts) if path not in besides]
        seen = {*queue, *besides}
        for path in queue:
            yield path
            for found in self.directly_loaded(path):
                if found not in seen:
                    seen.add(found)
                    queue.append(found)


def running_imports(module: Module, also_in: Node | None = None) -> list[Import]:
    """Those that run when the module is loaded, or when this function of it runs."""
    passed_on = [Import(s.value, "*", "", s, s) for s in module.nodes("export") if s.value]
    return [
        entry
        for entry in imports_of(module) + passed_on
        if not entry.is_for_types and (not (f := entry.statement.enclosing("function")) or f is also_in)
        if not entry.is_lazy or any(not use.enclosing("function") for use in uses(module, entry))
    ]
