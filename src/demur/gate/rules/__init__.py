"""One rule a file. `some_rule.py` defines `RULE`, whose id is `some-rule`."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from demur.core.errors import InputError
from demur.core.tables import did_you_mean
from demur.gate.rule import Rule


@cache
def all_rules() -> dict[str, Rule]:
    """By id, from cheap to costly."""
    modules = (importlib.import_module(f"{__name__}.{info.name}") for info in pkgutil.iter_modules(__path__))
    rules = sorted((module.RULE for module in modules), key=lambda rule: (rule.runs_code, rule.id))
    return {rule.id: rule for rule in rules}


def rule_named(name: str) -> Rule:
    if name not in all_rules():
        hint = did_you_mean(name, all_rules()) or " `demur explain` lists the rules."
        raise InputError(f"there is no rule `{name}`.{hint}")
    return all_rules()[name]
