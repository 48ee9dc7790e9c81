"""The settings of ESLint, oxlint and Biome."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from demur.core.patterns import lazy_pattern
from demur.core.tool_patterns import matching
from demur.engines.ci_config.comparison import Comparison, Tool
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Documents, Table, strings, table, tables

_LEVELS = {"off": 0, "0": 0, "allow": 0, "warn": 1, "1": 1, "info": 1, "error": 2, "2": 2, "deny": 2, "on": 2}
_LINTERS = ("eslint", "biome", "oxlint")
#: Formatters ask for these to be turned off.
_LAYOUT = lazy_pattern(
    r"@stylistic/|(^|/)(indent|quotes|semi|comma-dangle|[\w-]*spacing|linebreak-style|order|sort-imports)$"
)


def _level(value: Any) -> int | None:
    if isinstance(value, list) and value:
        value = value[0]
    return _LEVELS.get(str(value.get("level") if isinstance(value, dict) else value))


def _in_eslint(documents: Documents, path: str) -> Table | None:
    """Old and flat settings in one form: levels by the files that they apply to, presets and ignores."""
    data = documents.data(path)
    if path.endswith("package.json") and (data := table(data).get("eslintConfig")) is None:
        return None
    blocks = [part for block in tables(data) for part in (block, *tables(block.get("overrides")))]
    rules: dict[str, Table] = {}
    presets = strings(data)
    ignore_file = documents.text(posixpath.join(posixpath.dirname(path), ".eslintignore"))
    ignores = [line.strip() for line in ignore_file.splitlines() if not line.startswith("#")]
    for block in blocks:
        for pattern in strings(block.get("files")) or [""]:
            rules.setdefault(pattern, {}).update(table(block, "rules"))
        presets += strings([block.get("extends"), block.get("..."), table(block, "rules").get("...")])
        presets += [name for name, level in table(block, "categories").items() if _level(level)]
        presets += [*strings(block.get("plugins")), *table(block, "plugins")]
        ignores += strings(block.get("ignorePatterns"))
        if block.keys() <= {"ignores", "name"}:
            ignores += strings(block.get("ignores"))
    return {"rules": rules, "presets": presets, "ignores": ignores}


def _in_biome(documents: Documents, path: str) -> Table:
    data = table(documents.data(path))
    rules: dict[str, Table] = {}
    for block in (data, *tables(data.get("overrides"))):
        linter = table(block, "linter")
        groups = table(linter, "rules")
        levels = {name: level for group in tables(list(groups.values())) for name, level in group.items()}
        for name, value in (("linter", linter.get("enabled")), ("recommended", groups.get("recommended"))):
            if value is False:
                levels[name] = "off"
        for pattern in strings([block.get("include"), block.get("includes")]) or [""]:
            rules.setdefault(pattern, {}).update(levels)
    ignores = []
    for part in (table(data, "files"), table(data, "linter")):
        ignores += strings(part.get("ignore"))
        ignores += [pattern.lstrip("!") for pattern in strings(part.get("includes")) if pattern[:1] == "!"]
    return {"rules": rules, "presets": strings(data.get("extends")), "ignores": ignores}


def _compare(settings: Comparison) -> Iterator[Loosening]:
    yield from settings.excluded("ignores")
    old, new = (set(side.listed("presets")) for side in (settings.old, settings.new))
    # Which rules a preset holds cannot be seen, so with a new one only an explicit step down counts.
    has_new_preset = bool(new - old) or _is_upgraded(settings)
    for preset in () if has_new_preset else sorted(old - new):
        if re.search("recommended|strict|standard|airbnb|all$", preset):
            yield settings.loss("", preset, f"no longer applies `{preset}`", removed=True)
    before, after = (table(side.options, "rules") for side in (settings.old, settings.new))
    for pattern in {**before, **after} if before != after else ():
        files = matching(settings.files, [pattern or "."])
        if pattern and not files:
            continue
        was, now = (_levels_for(files, pattern, side) for side in (before, after))
        for rule in {**table(before, pattern), **table(after, pattern)}:
            if effect := _step_down(rule, was, now, has_new_preset):
                yield settings.part({}, {}, pattern).loss("", rule, effect, removed=rule not in now)


def _is_upgraded(settings: Comparison) -> bool:
    """A new version of the linter, or of one of its presets, brings new rules."""
    path = posixpath.join(settings.folder, "package.json")
    old, new = (
        table(side.data(path), "devDependencies") for side in (settings.diff.base, settings.diff.head)
    )
    return any(settings.tool.name in name and old.get(name) != version for name, version in new.items())


def _levels_for(files: set[str], pattern: str, rules: Table) -> Table:
    """The levels that hold for all of these files."""
    levels: Table = {}
    for other, own in rules.items():
        if other in ("", pattern) or (files and matching(sorted(files), [other]) == files):
            levels |= own
    return levels


def _step_down(rule: str, was: Table, now: Table, has_new_preset: bool) -> str:
    old, new = _level(was.get(rule)), _level(now.get(rule))
    namesakes = (other for other in now if other != rule and other.split("/")[-1] == rule.split("/")[-1])
    if _LAYOUT.search(rule) or any(_level(now[other]) for other in namesakes):
        return ""
    if old is not None and new is not None:
        return "" if new >= old else f"{'only warns of' if new else 'no longer checks'} `{rule}`"
    if has_new_preset:
        return ""
    is_replaced = any(_level(now[other]) for other in now.keys() - was.keys())
    is_dropped = old == 2 and rule not in now and not is_replaced
    return f"no longer checks `{rule}`" if is_dropped or (rule not in was and new == 0) else ""


def _in_ignore_file(documents: Documents, path: str) -> Table:
    return {"ignores": [line.strip() for line in documents.text(path).splitlines() if line[:1] != "#"]}


def _compare_ignore_file(settings: Comparison) -> Iterator[Loosening]:
    earlier = ESLINT.config(settings.diff.base, settings.folder)
    ignored = settings.old.listed("ignores") + (earlier.listed("ignores") if earlier else [])
    return settings.part({"ignores": ignored}, settings.new.options).excluded("ignores")


def _compare_eslint(settings: Comparison) -> Iterator[Loosening]:
    # What the ignore file holds is reported there.
    ignore_file = _in_ignore_file(settings.diff.head, posixpath.join(settings.folder, ".eslintignore"))
    own = [pattern for pattern in settings.new.listed("ignores") if pattern not in ignore_file["ignores"]]
    return _compare(settings.part(settings.old.options, settings.new.options | {"ignores": own}))


ESLINT = Tool(
    "eslint",
    "typescript",
    dict.fromkeys(("eslint.config.*", ".eslintrc.*", ".eslintrc", "package.json"), _in_eslint),
    _compare_eslint,
    _LINTERS,
)
ESLINT_IGNORE = Tool("eslint", "typescript", {".eslintignore": _in_ignore_file}, _compare_ignore_file)
OXLINT = Tool("oxlint", "typescript", {".oxlintrc.*": _in_eslint}, _compare, _LINTERS)
BIOME = Tool("biome", "typescript", {"biome.*": _in_biome}, _compare, _LINTERS)
