"""What a study would run, and the most that it can cost."""

from __future__ import annotations

from collections.abc import Iterator

from demur.core.text import counted
from demur.trial import toolchain
from demur.trial.columns import aligned
from demur.trial.plan import Plan


def lines(plan: Plan) -> Iterator[str]:
    study, bounds = plan.study, plan.study.bounds
    sizes = zip(
        (len(plan.subjects), len(study.arms), len(study.agents), study.repeats),
        ("subject", "arm", "model", "repeat"),
        strict=True,
    )
    yield (
        f"{study.name}, protocol {study.protocol}{', scripted' * study.is_scripted}. A dry run: "
        "nothing was called."
    )
    yield (
        f"{' x '.join(counted(*size) for size in sizes)} = {counted(len(plan.cells), 'cell')} (the ceiling "
        f"is {study.max_cells})"
    )
    yield ""
    each = str(len(study.agents) * study.repeats)
    matrix = [[subject.name, *[each] * len(study.arms)] for subject in plan.subjects]
    yield from aligned([["cells", *(arm.name for arm in study.arms)], *matrix])
    yield ""
    yield (
        f"A cell: at most {bounds.seconds:g} s, {bounds.requests} requests, "
        f"{bounds.tool_calls_a_turn} tool calls a turn "
        f"and {bounds.tool_calls} in all. No retries."
    )
    yield (
        f"A request: at most {bounds.input_tokens:,} input tokens, "
        f"{bounds.output_tokens:,} output tokens and {bounds.request_seconds:g} s."
    )
    yield from (f"Prediction: {prediction.claim}" for prediction in study.predictions)
    yield f"Stopping rule: {study.stopping_rule}"
    yield ""
    uncapped = "a command-line agent: its spending is not capped"
    costs = [
        [agent.label, uncapped if agent.command else f"${plan.ceiling(agent):,.2f}"] for agent in study.agents
    ]
    yield from aligned([["model", "with every request at its bounds"], *costs])
    yield ""
    total = sum(map(plan.ceiling, study.agents))
    aside = ", apart from command-line agents" * any(agent.command for agent in study.agents)
    if study.cap is not None and study.cap < total:
        yield f"The most that it can cost{aside}: ${study.cap:,.2f}, the cap."
    else:
        yield f"The most that it can cost{aside}: ${total:,.2f}."
    if study.cap is None and total:
        yield "It will not run without a cap. Set `cap` (--cap)."
    if absent := toolchain.absent(tool for subject in plan.subjects for tool in subject.needs):
        yield f"It needs {' and '.join(absent)}. Run `demur trial setup`."
