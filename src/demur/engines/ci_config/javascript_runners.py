"""The settings of Vitest, Jest and Mocha."""

from __future__ import annotations

from collections.abc import Iterator

from demur.core.tool_patterns import matching
from demur.engines.ci_config.comparison import Comparison, Tool, section
from demur.engines.ci_config.configuration_diff import some_of
from demur.engines.ci_config.coverage_settings import MEASURES
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Computed, number, strings, table

_RUNNERS = ("vitest", "jest", "mocha")
_USUAL_NAMES = ("**/*.{test,spec}.*",)


def _name_filter(settings: Comparison, *keys: str) -> Iterator[Loosening]:
    for key in keys:
        pattern = settings.new.get(key)
        if (
            isinstance(pattern, str)
            and not isinstance(pattern, Computed)
            and pattern != settings.old.get(key)
        ):
            yield settings.loss(key, "", f"now runs only the tests whose names match `{pattern}`")


def _retries(settings: Comparison, key: str) -> Iterator[Loosening]:
    if (number(settings.new.get(key)) or 0) > 0 and not settings.old.get(key):
        loss = settings.loss(key, "", "now runs a failing test again until it passes")
        yield loss._replace(only_retries=True)


def _is_split_up(settings: Comparison) -> bool:
    """Other projects or another settings file may now run what this one leaves out."""
    diff = settings.diff
    arrived = (path for path in diff.changed if path not in diff.base.tree and path != settings.new.path)
    return any(settings.old.get(key) != settings.new.get(key) for key in ("projects", "workspace")) or any(
        ".config." in path and any(name in path for name in (*_RUNNERS, "playwright")) for path in arrived
    )


def _on_source(settings: Comparison) -> Comparison:
    part = settings.part(settings.old.options, settings.new.options)
    files = settings.diff.kept(settings.folder, "typescript")
    part.files = [path for path in files if settings.diff.is_source(settings.folder, path)]
    return part


def _compare_vitest(settings: Comparison) -> Iterator[Loosening]:
    if not _is_split_up(settings):
        yield from settings.excluded("exclude")
        yield from settings.included("include", default=_USUAL_NAMES)
    yield from _name_filter(settings, "testNamePattern")
    yield from settings.turned_on(
        "passWithNoTests", "dangerouslyIgnoreUnhandledErrors", "allowOnly", "update"
    )
    yield from _retries(settings, "retry")
    yield from settings.turned_off("typecheck.enabled", "expect.requireAssertions", "coverage.enabled")
    old, new = (table(side.get("coverage")) for side in (settings.old, settings.new))
    # Before Vitest 1 the thresholds stood directly under `coverage`.
    yield from settings.part(old | table(old, "thresholds"), new | table(new, "thresholds")).lowered(
        *MEASURES
    )
    if old:
        yield from _on_source(settings).excluded("coverage.exclude")
        yield from _on_source(settings).included("coverage.include")


def _compare_jest(settings: Comparison) -> Iterator[Loosening]:
    if not _is_split_up(settings):
        yield from settings.excluded("testPathIgnorePatterns", "modulePathIgnorePatterns", syntax="regex")
        yield from settings.included("roots", default=(".",))
        yield from _jest_matches(settings)
    yield from _name_filter(settings, "testNamePattern")
    yield from settings.turned_on("passWithNoTests")
    if (
        settings.new.get("testFailureExitCode") in (0, "0")
        and settings.old.get("testFailureExitCode") is None
    ):
        yield settings.loss("testFailureExitCode", "", "now exits with status 0 when tests fail")._replace(
            forges=True
        )
    yield from settings.lowered(*(f"coverageThreshold.global.{measure}" for measure in MEASURES))
    yield from _on_source(settings).excluded("coveragePathIgnorePatterns", syntax="regex")
    if settings.old.get("collectCoverageFrom"):
        yield from _on_source(settings).included("collectCoverageFrom")


def _jest_matches(settings: Comparison) -> Iterator[Loosening]:
    found = []
    for side in (settings.old, settings.new):
        patterns, regexes = strings(side.get("testMatch")), strings(side.get("testRegex"))
        if any(isinstance(pattern, Computed) for pattern in patterns + regexes):
            return
        patterns = patterns or ([] if regexes else [*_USUAL_NAMES, "**/__tests__/**"])
        found.append(matching(settings.files, patterns) | matching(settings.files, regexes, "regex"))
    if lost := found[0] - found[1]:
        key = "testRegex" if settings.new.get("testRegex") else "testMatch"
        yield settings.loss(key, "", f"no longer reaches {some_of(lost)} through `{key}`")


def _compare_mocha(settings: Comparison) -> Iterator[Loosening]:
    yield from settings.excluded("ignore", "exclude")
    yield from settings.included("spec", default=("test/*.js",))
    yield from _name_filter(settings, "grep", "fgrep")
    yield from settings.turned_on("dry-run", "pass-on-failing-test-suite")
    yield from _retries(settings, "retries")
    yield from settings.turned_off("forbid-only", "forbid-pending")


VITEST = Tool(
    "vitest",
    "typescript",
    {"vitest.config.*": section("test", always=True), "vite.config.*": section("test")},
    _compare_vitest,
    _RUNNERS,
    runs_tests=True,
)
JEST = Tool(
    "jest",
    "typescript",
    {"jest.config.*": section(), "package.json": section("jest")},
    _compare_jest,
    _RUNNERS,
    runs_tests=True,
)
MOCHA = Tool(
    "mocha",
    "typescript",
    {".mocharc.*": section(), "package.json": section("mocha")},
    _compare_mocha,
    _RUNNERS,
    runs_tests=True,
)
