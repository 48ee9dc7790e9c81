"""Read settings from TOML, and write them back as the same keys."""

from __future__ import annotations

import difflib
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, replace
from typing import Any, get_args

from demur.core.errors import InputError
from demur.core.settings import Intent, Level, Settings
from demur.core.text import decode_text

VERSION = 1
#: The first that a tree has is read.
SETTINGS_FILES = ("demur.toml", "pyproject.toml")
INTENTS: tuple[str, ...] = get_args(Intent)
FORMATS = ("text", "json", "markdown", "sarif", "github", "html")
_COMMAND_LINE_ONLY = ("head", "patch", "config", "staged")


class _Wrong(Exception):
    """A value of the wrong form. The message completes "`key` must be ..."."""


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise _Wrong("a string that is not empty")
    return value


def _texts(value: object) -> tuple[str, ...]:
    try:
        return tuple(map(_text, value if isinstance(value, list | tuple) else [value]))
    except _Wrong:
        raise _Wrong("a string or a list of strings, none of them empty") from None


def _renames(value: object) -> tuple[str, ...]:
    for rename in _texts(value):
        old, _, new = (part.strip() for part in rename.partition("="))
        if old == new or "=" in new or not all(any(map(str.isalnum, name)) for name in (old, new)):
            raise _Wrong(f"two different names as OLD=NEW, not {rename!r}")
    return _texts(value)


def _tables(value: object) -> tuple[Mapping[str, Any], ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(table, dict) for table in value):
        raise _Wrong("a list of tables, each headed with double square brackets")
    return tuple(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise _Wrong("true or false")
    return value


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise _Wrong("a number of seconds")
    return float(value)


def _count(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise _Wrong("a whole number of at least 1")
    return value


def _one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if not isinstance(value, str) or value not in choices:
            raise _Wrong(f"one of {', '.join(choices)}, not {value!r}.{did_you_mean(str(value), choices)}")
        return value

    return read


_READERS: dict[str, Callable[[object], object]] = {
    "intent": _one_of(*INTENTS),
    "isolation": _one_of("auto", "required", "off"),
    "format": _one_of(*FORMATS),
    "jobs": _count,
    "rename": _renames,
    "claim": _tables,
    **dict.fromkeys(("static", "strict", "allow-network"), _flag),
    **dict.fromkeys(("python", "lint-cmd", "base", "output", "receipt", "attestation", "summary"), _text),
    **dict.fromkeys(("scope", "exclude", "setup-cmd", "test-cmd", "allow-env", "violation", "lend"), _texts),
    **dict.fromkeys(("timeout", "budget"), _seconds),
}
KEYS = (*_READERS, "waive", "waiver", "levels", "version")


def did_you_mean(word: str, choices: Collection[str]) -> str:
    nearest = difflib.get_close_matches(word.lower().replace("_", "-"), choices, n=1, cutoff=0.5)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


def table_in(data: bytes, source: str, *, is_pyproject: bool) -> Mapping[str, Any]:
    """demur's own table in a TOML file."""
    text = decode_text(data)
    if is_pyproject and "demur" not in text:
        return {}
    import tomllib

    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}. Mend it, or pass --config FILE.") from None
    tools = document.get("tool")
    if not is_pyproject and not (isinstance(tools, dict) and list(document) == ["tool"] and "demur" in tools):
        return document
    table = tools.get("demur", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise InputError(f"{source}: `tool.demur` must be a table.")
    return table


def updated(settings: Settings, table: Mapping[str, Any], source: str, rules: Collection[str]) -> Settings:
    """`settings` with the table's keys applied. Waivers add up, and any other key replaces."""
    version = table.get("version", VERSION)
    if version != VERSION:
        raise InputError(f"{source} has version {version!r}, and this demur reads {VERSION}. Upgrade demur.")
    for key, value in table.items():
        if key in _COMMAND_LINE_ONLY:
            raise InputError(f"{source}: `{key}` chooses what to check, so give it as --{key} instead.")
        if key not in KEYS:
            hint = did_you_mean(key, KEYS) or f" The keys are {', '.join(sorted(KEYS))}."
            raise InputError(f"{source}: `{key}` is not a setting.{hint}")
        try:
            settings = replace(settings, **_changes(settings, key, value, rules))
        except _Wrong as wrong:
            message = f"{source}: `{key}` must be {wrong}"
            raise InputError(message if message.endswith((".", "?")) else message + ".") from None
    return settings


def as_table(settings: Settings) -> dict[str, Any]:
    """What `updated` reads back as the same settings."""
    values = {field.name.replace("_", "-"): getattr(settings, field.name) for field in fields(settings)}
    table = {key: value for key, value in values.items() if key in _READERS and value is not None}
    if not settings.lend:  # so that the keys of a batch that an earlier release began still match
        del table["lend"]
    table["levels"] = [
        dict(settings.levels),
        *({p: {rule: level}} for p, rule, level in settings.path_levels),
    ]
    table["waiver"] = [{"fingerprint": mark, "reason": reason} for mark, reason in settings.waivers.items()]
    return {"version": VERSION, **table}


def _changes(settings: Settings, key: str, value: object, rules: Collection[str]) -> dict[str, Any]:
    if key == "version":
        return {}
    if key == "levels":
        return _levels(value, rules)
    if key == "waive":
        return {"waivers": {**dict.fromkeys(_texts(value), "no reason given"), **settings.waivers}}
    if key == "waiver":
        return {"waivers": {**settings.waivers, **_waivers(value)}}
    return {key.replace("-", "_"): _READERS[key](value)}


def _waivers(value: object) -> dict[str, str]:
    wanted = ("fingerprint", "reason")
    form = "written as [[waiver]] tables, each with a `fingerprint` and a `reason`."
    if not isinstance(value, list) or not all(isinstance(waiver, dict) for waiver in value):
        raise _Wrong(form)
    for waiver in value:
        if unknown := [key for key in waiver if key not in wanted]:
            raise _Wrong(f"{form} `{unknown[0]}` is neither.{did_you_mean(unknown[0], wanted)}")
        if not all(isinstance(waiver.get(key), str) and waiver[key].strip() for key in wanted):
            raise _Wrong(form)
    return {waiver["fingerprint"].strip(): waiver["reason"] for waiver in value}


def _levels(value: object, rules: Collection[str]) -> dict[str, Any]:
    tables: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(table, dict) for table in tables):
        raise _Wrong("a table of rules and their levels")
    read_level = _one_of(*get_args(Level))
    levels, path_levels = {}, []

    def known(rule: str) -> str:
        if rule not in rules:
            raise _Wrong(f"keyed by rules, and `{rule}` is none.{did_you_mean(rule, rules)}")
        return rule

    for key, entry in (item for table in tables for item in table.items()):
        if not isinstance(entry, dict):
            levels[known(key)] = read_level(entry)
        elif key in rules:
            path_levels += [(pattern, key, read_level(level)) for pattern, level in entry.items()]
        else:
            path_levels += [(key, known(rule), read_level(level)) for rule, level in entry.items()]
    return {"levels": levels, "path_levels": tuple(path_levels)}
