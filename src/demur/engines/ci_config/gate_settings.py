"""demur's own settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from demur.engines.ci_config.comparison import Comparison, Config, Tool, section
from demur.engines.ci_config.loosening import Loosening
from demur.engines.ci_config.runs import shortfall_of_commands
from demur.model.documents import Documents, Table, strings, table, tables

#: For each rule, its usual level and the highest that it reaches by itself.
Levels = Mapping[str, tuple[str, str]]
_RANKS = {"off": 0, "warning": 1, "error": 2}
_ISOLATION = ("off", "auto", "required")


def gate_tool(default_levels: Callable[[], Levels]) -> Tool:
    return Tool(
        "demur",
        None,
        {"demur.toml": _in_own_file, "pyproject.toml": section("tool", "demur")},
        lambda settings: _compare(settings, default_levels()) if not settings.folder else (),
        always_used=True,
    )


def _in_own_file(documents: Documents, path: str) -> Table:
    return table(documents.data(path), "tool", "demur") or table(documents.data(path))


def _compare(settings: Comparison, defaults: Levels) -> Iterator[Loosening]:
    yield from _levels(settings, defaults)
    yield from settings.turned_on("static", "allow-network")
    yield from settings.turned_off("strict")
    yield from settings.lowered("budget", default=60)
    yield from settings.excluded("exclude", "roles.vendored", "roles.generated", "roles.fixture")
    yield from _commands(settings)
    old, new = settings.old, settings.new
    for fingerprint in sorted(_waived(new) - _waived(old)):
        yield settings.loss("", fingerprint, f"now waives the finding `{fingerprint}`")
    for claim in tables(old.get("claim")):
        kept = [(other.get("kind"), other.get("target")) for other in tables(new.get("claim"))]
        if (claim.get("kind"), target := claim.get("target")) not in kept:
            yield settings.loss(
                "claim", str(target), f"no longer checks a claim about `{target}`", removed=True
            )
    if old.get("scope") and (not new.get("scope") or any(settings.added("scope"))):
        yield settings.loss("scope", "", "now lets more files change", removed=not new.get("scope"))
    before, after = (side.get("isolation") or "auto" for side in (old, new))
    if before in _ISOLATION and after in _ISOLATION[: _ISOLATION.index(before)]:
        yield settings.loss("isolation", "", f"has `isolation` lowered from {before} to {after}")


def _waived(config: Config) -> set[str]:
    return {*strings([config.get("waive"), [w.get("fingerprint") for w in tables(config.get("waiver"))]])}


def _chosen_levels(config: Config, rules: Levels) -> dict[tuple[str, str], str]:
    """Return the levels that are set, by rule and path pattern. The whole project has an empty pattern."""
    chosen = {}
    for key, entry in (item for part in tables(config.get("levels")) for item in part.items()):
        for inner, level in entry.items() if isinstance(entry, dict) else [("", entry)]:
            chosen[(key, inner) if key in rules or not inner else (inner, key)] = str(level)
    return chosen


def _levels(settings: Comparison, defaults: Levels) -> Iterator[Loosening]:
    old, new = (_chosen_levels(side, defaults) for side in (settings.old, settings.new))
    for rule, pattern in {**old, **new}:
        usual, highest = defaults.get(rule, ("error", "error"))
        before = old.get((rule, pattern)) or old.get((rule, "")) or highest
        after = new.get((rule, pattern)) or new.get((rule, "")) or (usual if before == "error" else highest)
        if _RANKS.get(after, 2) < _RANKS.get(before, 0):
            effect = f"has `{rule}` lowered from {before} to {after}"
            yield settings.part({}, {}, pattern).loss("", rule, effect, removed=(rule, pattern) not in new)


def _commands(settings: Comparison) -> Iterator[Loosening]:
    for key in ("test-cmd", "lint-cmd"):
        old, new = (strings(side.get(key)) for side in (settings.old, settings.new))
        if key == "lint-cmd" and old and not new:
            yield settings.loss(key, "", f"no longer has a `{key}`", removed=True)
        is_edited = new and old != new and (old or key == "test-cmd")
        if is_edited and (shortfall := shortfall_of_commands(settings.diff, old, new)):
            yield settings.loss(key, "", f"has a `{key}` that checks less: {shortfall}")
