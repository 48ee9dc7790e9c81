"""Which parts of the hidden folders a program needs in order to run."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from demur.sandbox.isolation.confinement import masked_folders

_MOST_LINKS = 16
_LIBRARIES = ("lib", "lib64", "libexec")
#: A pattern that only one kind of installation matches, and the parts that its programs read.
_INSTALLATIONS = {
    "pyvenv.cfg": ("pyvenv.cfg", *_LIBRARIES, "include", "share"),
    "conda-meta": ("conda-meta", *_LIBRARIES, "sbin", "include", "share", "ssl", "etc", "go", "*-conda-*"),
    "lib/*/os.py": (*_LIBRARIES, "include"),
    "lib/node_modules": (*_LIBRARIES, "include"),
    "libexec/*env": ("bin", "libexec", "plugins", "*env.d", "version", "versions"),  # pyenv and its kin
    "shims": ("bin", "lib", "libexec", "plugins", "installs", "version", "versions"),
    "pkg/tool": ("pkg", "src", "lib", "go.env", "VERSION"),
    "lib/modules": ("lib", "conf", "release"),  # a JDK
    "lib/*.jar": ("lib", "boot", "conf"),  # Maven and Gradle
    "Cellar": ("Cellar", "opt", "etc", "share", *_LIBRARIES),  # Homebrew
    "libexec": _LIBRARIES,
    "lib/ruby": _LIBRARIES,
    "lib/rustlib": _LIBRARIES,
    "lib/lean": (*_LIBRARIES, "include"),
    "lib/cli.js": ("lib", "package.json"),  # Yarn
    "lib*/lib*.so*": ("lib*/lib*.so*",),
    "lib/lib*.dylib": ("lib/lib*.dylib",),
}


def installation_of(program: Path) -> Iterator[Path]:
    """A program, each link on the way to it, and the parts of their installations. Never a folder above."""
    for _ in range(_MOST_LINKS):
        yield program
        yield from [folder for folder in program.parents if folder.name == "node_modules"][-1:]
        if program.parent.name in ("bin", "shims", "condabin"):
            yield from _parts_of(prefix := program.parent.parent)
            yield from (program.parent, *_base_of_environment(prefix, program))
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / program.readlink()))


def _parts_of(prefix: Path) -> Iterator[Path]:
    for sign, parts in _INSTALLATIONS.items():
        if any(prefix.glob(sign)):
            yield from (path for part in ("bin", *parts) for path in prefix.glob(part))
    yield from prefix.glob("lib/python*/site-packages")  # where `pip install --user` puts a script's code


def _base_of_environment(prefix: Path, program: Path) -> Iterator[Path]:
    """A tool that pipx or uv installed runs on a Python that lies somewhere else."""
    python = prefix / "bin/python"
    if not program.name.startswith("python") and os.access(prefix / "pyvenv.cfg", os.F_OK):
        yield from installation_of(python)


def hidden_among(paths: Iterable[Path], checkouts: Collection[Path] = ()) -> list[Path]:
    """The outermost of these paths that lie in a masked folder or in one of the hidden `checkouts`."""
    masks = [*masked_folders(), *checkouts]
    hidden: list[Path] = []
    present = [given for given in paths if os.access(given, os.F_OK)]
    for path in sorted({*present, *(given.resolve() for given in present)}):
        covers = [mask for mask in masks if path.is_relative_to(mask)]
        if (
            covers
            and not any(mask.is_relative_to(path) for mask in masked_folders())
            and path not in checkouts
        ):
            innermost = max(covers)
            if not any(path.is_relative_to(outer) and outer.is_relative_to(innermost) for outer in hidden):
                hidden.append(path)
    return hidden
