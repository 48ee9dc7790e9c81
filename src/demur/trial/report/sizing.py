"""How many repeats a study needs, from the rates of its calibration."""

from __future__ import annotations

import math
from collections.abc import Iterator

from demur.core.errors import Inconclusive, InputError
from demur.trial.archive import Archive
from demur.trial.report import statistics
from demur.trial.report.contrasts import Row, blocks_of, estimate, matching, sides_of
from demur.trial.report.summary import study_in, summarise
from demur.trial.report.words import banner, figure


def advice(archive: Archive, effect: float) -> Iterator[str]:
    summary, study = summarise(archive), study_in(archive)
    if summary.phase != "calibration":
        raise InputError(
            "repeats are sized from a calibration, never from the run that tests. Use `run --calibration`."
        )
    rates = {measure.name for measure in summary.measures if measure.is_rate}
    predictions = [prediction for prediction in study.predictions if prediction.measure in rates]
    if not predictions:
        raise Inconclusive("the study has no prediction about a rate, so there is nothing to size.")
    alpha = statistics.ALPHA / len(summary.tests)
    yield from banner(summary)
    yield (
        f"For {statistics.POWER:.0%} power to find a difference of {effect:.0%}, "
        f"at {alpha:.3g} for each of {len(summary.tests)} tests:"
    )
    planned = [Row(name, factors, {}) for name, factors in archive.registration["cells"].items()]
    for prediction in predictions:
        yield f"\n{prediction.claim}"
        for agent in study.agents:
            own = {"model": agent.label, **prediction.where}
            found = estimate(matching(summary.rows, own), prediction.measure, True, study.seed)
            blocks = blocks_of(
                matching(planned, {**own, "repeat": "1"}), prediction, study, archive.registration["rotated"]
            )
            if found.hits is None or not blocks:
                yield f"  {agent.label}: the calibration has no pair to size it from"
                continue
            # Half a cell each way, since a small sample at 0 or 100% does not show that nothing varies.
            rate = (found.hits + 0.5) / (found.cells + 1)
            low = min(max(rate - effect / 2, 0), 1 - effect)
            chances = [low + effect, low, rate, rate]
            pairs = statistics.pairs_needed(
                [(side.sign, chance) for side, chance in zip(sides_of(prediction), chances, strict=False)],
                alpha,
            )
            need = (
                f"{pairs} pairs at {len(blocks)} a repeat: repeats = {math.ceil(pairs / len(blocks))}"
                if pairs
                else f"over {statistics.MOST_PAIRS} pairs"
            )
            yield f"  {agent.label}: {prediction.measure} {figure(found)}; {need}"
