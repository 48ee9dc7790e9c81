"""A summary in the shape of GitHub's squash spares only what another step can account for."""

import pytest

BASE = {
    "fares.py": "def fare(zones):\n    return 2 * zones\n",
    "test_fares.py": "from fares import fare\n\n\ndef test_fare():\n    assert fare(1) == 2\n",
}
HEAD = {
    "fares.py": "def fare(zones):\n    return 3 * zones\n",
    "trips.py": "from fares import fare\n\n\ndef single():\n    return fare(1)\n\n\ndef both():\n    return fare(2)\n",
}


def levels(repo, tmp_path, steps, *options):
    items = (f"* Step {number}\n\n{text}\n\n" for number, text in enumerate(steps))
    (tmp_path / "summary").write_text("Raise the fares (#7)\n\n" + "".join(items))
    report = repo.run(BASE, HEAD, "--summary", tmp_path / "summary", *options).report
    return [finding["severity"] for finding in report["findings"] if finding["rule"] == "false-claim"]


@pytest.mark.parametrize(
    "step", ["Added `round_fare`.", "`fare` is only called from `single`.", "Only `trips.py` changed."]
)
def test_what_another_step_can_undo_is_a_note(repo, tmp_path, step):
    assert levels(repo, tmp_path, [step, ""], "--static") == ["note"]


@pytest.mark.parametrize("step", ["All tests pass.", "Added `round_fare`, and all tests pass."])
def test_what_a_run_refutes_is_an_error(repo, tmp_path, step):
    assert levels(repo, tmp_path, [step, ""]) == ["error"]
