"""What the command line changes in a study's table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from demur.core.errors import InputError
from demur.trial import designs
from demur.trial.study_file import study_of


def with_models(
    table: Mapping[str, Any], names: Sequence[str], price: str | None, base_url: str | None
) -> dict[str, Any]:
    """`names` replace the study's models. One that the study describes keeps its settings."""
    if not names:
        if price or base_url:
            raise InputError("--price and --base-url describe a --model. Give that too.")
        return dict(table)
    given: dict[str, Any] = {"base-url": base_url} if base_url else {}
    if price:
        try:
            given["input-price"], given["output-price"] = map(float, price.split(","))
        except ValueError:
            raise InputError(
                f"--price {price}: give dollars for a million tokens as IN,OUT, such as 3,15."
            ) from None
    listed = table.get("model")
    known = (
        {model.get("label") or model.get("name"): model for model in listed if isinstance(model, dict)}
        if isinstance(listed, list)
        else {}
    )
    return {**table, "model": [{**known.get(name, {"name": name}), **given} for name in names]}


def with_demur(table: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Unless an arm has demur already, each gets a twin that does, and the study a prediction about it."""
    study = study_of(table, source)
    if any(arm.demur for arm in study.arms):
        return dict(table)
    twins = [{**arm, "name": f"{arm['name']}+demur", "demur": True} for arm in table["arm"]]
    measure = designs.load(study.design).measures[0].name
    prediction = {
        "claim": "An agent does better with demur",
        "measure": measure,
        "factor": "demur",
        "higher": "yes",
        "lower": "no",
    }
    return {**table, "arm": [*table["arm"], *twins], "prediction": [*table.get("prediction", ()), prediction]}
