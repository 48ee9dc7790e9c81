from collections.abc import Iterator

from demur.core.findings import Finding
from demur.core.settings import Settings
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.gate.rules.dropped_guard import lost


def check(context: Context) -> Iterator[Finding]:
    return lost(context, "effect")


_BEFORE = """
export async function publish(bucket, key) {
  await bucket.upload(key, { retries: 3 });
}
"""
_HELPER = """
async function store(target, name) {{
  await target.upload(name{});
}}
export async function publish(bucket, key) {{
  {}store(bucket, key);
}}
"""


def _control(name: str, *parts: str) -> Control:
    head = {"publish.ts": _HELPER.format(*parts)}
    return Control(name, {"publish.ts": _BEFORE}, head, Settings(intent="refactor"))


RULE = Rule(
    id="dropped-effect",
    summary="loses a call, argument, write, registration, `await`, lock, handler or clean-up",
    why="Code that has moved still looks right when one of its steps was left behind.",
    remedy="Put it back in the new code. If it was meant to go, waive this finding, "
    "or name it in the task or the summary.",
    method="Lists the old code's calls and writes, each with its arguments and with the `await`, lock, "
    "handler and `finally` around it, following helpers, decorators and callers, and accounts for each in "
    "the new code. Outside a refactor, a loss that looks meant is at most a note.",
    oracle="Both syntax trees, with variables replaced by what they hold. Nothing is run.",
    limitation="A call that gave way to another on the same data counts as `rewritten`, not as lost. "
    "Logging, message text and arithmetic are not compared. Dead code is exempt.",
    check=check,
    level="warning",
    level_by_intent={"refactor": "error"},
    bad=[
        _control("an extracted helper that is not awaited", ", { retries: 3 }", ""),
        _control("an extracted helper that lacks an argument", "", "await "),
    ],
    good=[_control("an extracted helper that does it all", ", { retries: 3 }", "await ")],
)
