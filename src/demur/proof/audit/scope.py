"""What one claim's proof covers, for the scope page."""

from __future__ import annotations

import ast

from demur.proof.audit.case import Case
from demur.report.as_markdown import code_block, prose


def scope_lines(case: Case) -> list[str]:
    """Blocks of Markdown."""
    claim, result = case.claim, case.result
    blocks = [f"## {prose(claim.name)}"]
    if result.status != "proved":
        return [*blocks, prose(f"Not proved: it is {result.status}. {result.reason}")]
    contract, ends = claim.contract, result.terminates == "proved"
    inputs = [
        f"{claim.name}({ast.unparse(claim.signature)})",
        *(f"pre: {each.text}" for each in contract.pre),
    ]
    promises = [f"{kind}: {each.text}" for kind in ("post", "raises") for each in getattr(contract, kind)]
    blocks += ["For every input, of any size, with:", *code_block("\n".join(inputs))]
    blocks += ["the call ends, and:" if ends else "if the call ends, which is not proved, then:"]
    blocks += code_block("\n".join(promises))
    if domain := case.demands.domain:
        blocks.append(prose(f"The package states the task's domain as `{domain.text}`."))
    operators = [f"`{sign}` means `{meaning}`." for sign, meaning in case.package.subject.operators.items()]
    return [*blocks, "Assuming:", "\n".join(f"- {prose(each)}" for each in (*result.assumptions, *operators))]
