"""The programs that the shipped fixtures need, and their installation."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

from demur.core.errors import Inconclusive
from demur.core.installation import cache_folder

NODE_PACKAGES = {"typescript": "7.1.2", "@types/node": "20.19.43"}
#: For each Python tool: the module that shows it is there, and what pip installs.
_PYTHON_TOOLS = {"pytest": ("pytest", "pytest"), "ruff": ("ruff", "ruff"), "z3": ("z3", "z3-solver")}
TOOLS = ("typescript", *_PYTHON_TOOLS)


def node_folder() -> Path:
    return Path(os.environ.get("DEMUR_TRIAL_TOOLS") or cache_folder() / "trial-tools").absolute()


def absent(tools: Iterable[str]) -> list[str]:
    return [tool for tool in sorted(set(tools)) if not _is_present(tool)]


def _is_present(tool: str) -> bool:
    if tool in _PYTHON_TOOLS:
        return find_spec(_PYTHON_TOOLS[tool][0]) is not None
    return bool(shutil.which("node")) and all(_version(name) == pin for name, pin in NODE_PACKAGES.items())


def _version(package: str) -> str | None:
    try:
        return str(
            json.loads((node_folder() / "node_modules" / package / "package.json").read_bytes())["version"]
        )
    except (OSError, ValueError, KeyError):
        return None


def install(progress: Callable[[str], None]) -> list[str]:
    """Install whatever is absent, and name it."""
    wanted = absent(TOOLS)
    if packages := [_PYTHON_TOOLS[tool][1] for tool in wanted if tool in _PYTHON_TOOLS]:
        progress(f"installing {', '.join(packages)} with pip")
        _run([sys.executable, "-m", "pip", "install", "--quiet", *packages], Path())
    if "typescript" in wanted:
        if not (shutil.which("npm") and shutil.which("node")):
            raise Inconclusive(
                "the TypeScript fixtures need Node.js 20 or later, with npm. Install it first."
            )
        folder = node_folder()
        progress(f"installing TypeScript in {folder}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": NODE_PACKAGES}))
        except OSError as error:
            raise Inconclusive(
                f"cannot write {folder}: {error.strerror}. DEMUR_TRIAL_TOOLS names another folder."
            ) from None
        _run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"], folder)
    return wanted


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Inconclusive(f"`{' '.join(command)}` failed: {done.stderr.strip()[-400:]}")
