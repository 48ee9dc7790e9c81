"""The settings of ruff, flake8, pylint and bandit."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.roles import illustrates
from demur.core.tool_patterns import matching
from demur.engines.ci_config.comparison import Comparison, Config, Tool, section
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Documents, Table, items, strings, table, tables

_RUFF_DEFAULT = ["E4", "E7", "E9", "F"]
_FLAKE8_IGNORES = ["E121", "E123", "E126", "E226", "E24", "E704", "W503", "W504"]
#: Formatters ask for these to be turned off.
_LAYOUT = lazy_pattern(
    r"E12[136]|E226|E24|E203|E70[14]|W50[34]|W191|E11[147]|COM81[29]|ISC00[12]|Q00\d|D20[36]|D21[23]|D300"
)
_RENAMED = {"TCH": "TC", "C901": "C90", "C9": "C90"}
_LINTERS = ("ruff", "flake8", "pylint")


class _Selection(NamedTuple):
    selected: list[str]
    ignored: list[str]

    def has(self, code: str) -> bool:
        """Return whether a rule is on. The most specific prefix of its code decides."""
        chosen, dropped = (
            max((len(p) * (p != "ALL") for p in prefixes if _is_prefix(p, code)), default=-1)
            for prefixes in self
        )
        return chosen > dropped


def _is_prefix(prefix: str, code: str) -> bool:
    prefix, code = _RENAMED.get(prefix, prefix), _RENAMED.get(code, code)
    rest = code.removeprefix(prefix)
    return prefix == "ALL" or (code.startswith(prefix) and (prefix == "PL" or not rest[:1].isalpha()))


def _selection(config: Config, tool: str) -> _Selection:
    default = _RUFF_DEFAULT if tool == "ruff" else ["ALL"]
    selected = default if config.get("select") is None else config.listed("select")
    ignored = (
        _FLAKE8_IGNORES if tool == "flake8" and config.get("ignore") is None else config.listed("ignore")
    )
    return _Selection(selected + config.listed("extend-select"), ignored + config.listed("extend-ignore"))


def _per_file(config: Config) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for value in (config.get("per-file-ignores"), config.get("extend-per-file-ignores")):
        entries = re.findall(r"([^\s:,]+):\s*((?:[A-Z]+\d*\b[,\s]*)+)", " ".join(strings(value)))
        for pattern, codes in [*table(value).items(), *entries]:
            found.setdefault(pattern, []).extend(items(codes))
    return found


def _compare_codes(settings: Comparison) -> Iterator[Loosening]:
    old, new = (_selection(side, settings.tool.name) for side in (settings.old, settings.new))
    for code in dict.fromkeys([*new.ignored, *old.selected]):
        if old.has(code) and not new.has(code) and not _LAYOUT.fullmatch(code):
            is_ignored = code in new.ignored
            # A new version brings new rules into the groups that are selected. The oldest groups are settled.
            may_be_new = is_ignored and code not in old.selected and re.fullmatch(r"(?![EFW]\d)\D+\d+", code)
            if may_be_new and settings.diff.upgrades(settings.tool.name):
                continue
            key = "ignore" if is_ignored else "select"
            yield settings.loss(key, code, f"no longer checks `{code}`", removed=not is_ignored)
    yield from _ignored_per_file(settings, old)
    yield from settings.excluded("exclude", "extend-exclude", "lint.exclude")
    yield from settings.included("include")
    yield from settings.raised("max-complexity", "mccabe.max-complexity")


def _ignored_per_file(settings: Comparison, old: _Selection) -> Iterator[Loosening]:
    before = _per_file(settings.old)
    for pattern, codes in _per_file(settings.new).items():
        for code in codes:
            was_checked = old.has(code) or any(_is_prefix(code, chosen) for chosen in old.selected)
            if code in before.get(pattern, ()) or not was_checked:
                continue
            excused = [other for other, had in before.items() if any(_is_prefix(c, code) for c in had)]
            lost = matching(settings.files, [pattern]) - matching(settings.files, excused)
            if not all(illustrates(posixpath.join(settings.folder, path)) for path in lost):
                yield settings.part({}, {}, pattern).loss("", code, f"no longer checks `{code}`")


def _in_ruff(documents: Documents, path: str, depth: int = 0) -> Table | None:
    own = (section("tool", "ruff") if path.endswith("pyproject.toml") else section())(documents, path)
    if own is None:
        return None
    options = table(own, "lint") | own
    if isinstance(parent := own.get("extend"), str) and depth < 5:
        parent = posixpath.normpath(posixpath.join(posixpath.dirname(path), parent))
        return (_in_ruff(documents, parent, depth + 1) or {}) | options
    return options


def _in_pylint(documents: Documents, path: str) -> Table | None:
    """pylint does not mind which of its sections an option is in."""
    data = table(documents.data(path))
    parts: list[Any] = [
        part for name, part in data.items() if "pylintrc" in path or name.startswith("pylint")
    ]
    if own := table(data, "tool", "pylint"):
        parts = [own, *own.values()]
    return {key: value for part in tables(parts) for key, value in part.items()} if parts else None


def _compare_pylint(settings: Comparison) -> Iterator[Loosening]:
    if "all" not in settings.old.listed("disable"):
        for key, name in settings.added("disable"):
            yield settings.loss(key, name, f"no longer checks `{name}`")
    elif "all" in settings.new.listed("disable"):
        for name in settings.old.listed("enable"):
            if name not in settings.new.listed("enable"):
                yield settings.loss("enable", name, f"no longer checks `{name}`", removed=True)
    yield from settings.lowered("fail-under", default=10)
    yield from settings.turned_on("exit-zero", "errors-only")
    yield from settings.excluded("ignore")
    yield from settings.excluded("ignore-paths", "ignore-patterns", syntax="regex")


def _compare_bandit(settings: Comparison) -> Iterator[Loosening]:
    for key, name in settings.added("skips"):
        yield settings.loss(key, name, f"no longer checks `{name}`")
    settings.files = [path for path in settings.files if settings.diff.is_source(settings.folder, path)]
    yield from settings.excluded("exclude", "exclude_dirs")


RUFF = Tool(
    "ruff",
    "python",
    dict.fromkeys((".ruff.toml", "ruff.toml", "pyproject.toml"), _in_ruff),
    _compare_codes,
    _LINTERS,
)
FLAKE8 = Tool(
    "flake8",
    "python",
    {
        **dict.fromkeys(("setup.cfg", "tox.ini", ".flake8"), section("flake8")),
        "pyproject.toml": section("tool", "flake8"),
    },
    _compare_codes,
    _LINTERS,
)
PYLINT = Tool(
    "pylint",
    "python",
    dict.fromkeys(("pylintrc", "pylintrc.toml", ".pylintrc", "pyproject.toml", "setup.cfg"), _in_pylint),
    _compare_pylint,
    _LINTERS,
)
BANDIT = Tool(
    "bandit",
    "python",
    {".bandit": section("bandit"), "pyproject.toml": section("tool", "bandit")},
    _compare_bandit,
    ("ruff",),
)
