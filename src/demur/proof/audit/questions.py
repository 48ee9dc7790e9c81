"""Questions about a contract, put to the prover as claims about a function that is made for them."""

from __future__ import annotations

import ast
import copy
from collections.abc import Mapping, Sequence

from demur.proof.api import assemble
from demur.proof.audit.case import Case
from demur.proof.audit.observations import literal
from demur.proof.contracts import OLD, RESULT, Clause
from demur.proof.results import Result

_NAME = "asked_by_the_audit"
_SIDES = ("first", "second")


def admits_domain(case: Case, domain: Clause | None) -> Result:
    """Is `pre` true of every input of the domain?"""
    examples = [call[0] for call in case.seen.calls[:5]]
    pre, post = [domain.text] if domain else [], [clause.text for clause in case.claim.contract.pre]
    return _settle(case, _parameters(case), "True", pre, post, examples, f"{case.claim.name}_admits_domain")


def allows_one_answer(case: Case, changed: Sequence[str]) -> Result:
    """Are two answers that both meet `post` equal? An answer is the result and the `changed` arguments."""
    inputs = _parameters(case)
    result = ast.unparse(case.returns) if case.returns else "None"
    outputs = {RESULT: result, **{name: inputs[name] for name in changed}}
    parameters, pre, answers = dict(inputs), [clause.text for clause in case.claim.contract.pre], []
    for side in _SIDES:
        own = {name: f"{side}_{name.strip('_')}" for name in outputs}
        parameters |= {own[name]: kind for name, kind in outputs.items()}
        names = {"_": own[RESULT], **{f"{OLD}.{name}": name for name in inputs}, **own}
        pre += [_renamed(clause, names) for clause in case.claim.contract.post]
        answers.append(list(own.values()))
    are_equal = " and ".join(f"{first} == {second}" for first, second in zip(*answers, strict=True))
    examples = []
    for arguments, ending, value, final in case.seen.calls[:5]:
        finals = dict(zip(inputs, literal(final) or (), strict=False))
        if ending == "returns" and literal(f"({value},)") and len(finals) == len(inputs):
            answer = (literal(value), *(finals[name] for name in changed))
            examples.append(repr((*(literal(arguments) or ()), *answer, *answer)))
    return _settle(case, parameters, are_equal, pre, [RESULT], examples, f"{case.claim.name}_has_one_answer")


def _parameters(case: Case) -> dict[str, str]:
    signature = case.claim.signature
    every = (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
    return {each.arg: ast.unparse(each.annotation or ast.Name("object")) for each in every}


def _renamed(clause: Clause, names: Mapping[str, str]) -> str:
    node = copy.deepcopy(clause.node)
    bound = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for name in ast.walk(node):
        if isinstance(name, ast.Name) and not (name.id == "_" and "_" in bound):
            name.id = names.get(name.id, name.id)
    return ast.unparse(node)


def _settle(
    case: Case,
    parameters: Mapping[str, str],
    returned: str,
    pre: Sequence[str],
    post: Sequence[str],
    examples: Sequence[str],
    lemma: str,
) -> Result:
    """A lemma of that name in proof.py, over the same parameters, is called as a hint."""
    package, names = case.package, ", ".join(parameters)
    clauses = [*(f"pre: {text}" for text in pre), *(f"post: {text}" for text in post)]
    docstring = "".join(f"\n    {clause}" for clause in clauses) + "\n    "
    typed = ", ".join(f"{name}: {kind}" for name, kind in parameters.items())
    hint = f'\n@at_return("{_NAME}")\ndef _({names}):\n    {lemma}({names})\n'
    subject = assemble(
        f"{package.program}\n\ndef {_NAME}({names}):\n    return {returned}\n",
        f"{package.specification}\n\ndef {_NAME}({typed}) -> bool:\n    {docstring!r}\n",
        package.proof + hint * any(each.function.name == lemma for each in package.subject.additions),
        examples={_NAME: [text for text in examples if isinstance(literal(text), tuple)]},
    )
    return case.session.prove(subject, only=[_NAME])[0]
