"""The one way to a model: probed before use, paid from the purse, and never asked twice."""

from __future__ import annotations

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageUser, GenerateConfig, Model, ModelOutput, get_model
from inspect_ai.tool import ToolDef

from demur.core.errors import InputError
from demur.trial.agents.failures import Failure, failure_of
from demur.trial.journal import Journal
from demur.trial.outcomes import CellEnded
from demur.trial.plan import PROBE_INPUT_TOKENS, PROBE_OUTPUT_TOKENS
from demur.trial.redaction import Redactor
from demur.trial.spending import Purse, Reservation
from demur.trial.study import Agent, Bounds

#: Providers whose client library retries unless it is told not to. Inspect's own setting does not reach it.
_RETRYING_CLIENTS = (
    "openai openai-api anthropic groq openrouter together fireworks deepseek perplexity sambanova moonshot "
    "cloudflare cf ollama llama-cpp-python hf-inference-providers litellm-proxy"
).split()
_IN_PROCESS = ("scripted", "mockllm", "hf")
_SNAPSHOT = r"([-@:](\d{4}-?\d\d-?\d\d|\d{3,4}|latest))?"
#: How long past a cell's end a paid request is awaited, only to learn its charge.
_GRACE_SECONDS = 60.0


@dataclass
class Meter:
    """What one cell has used."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    model_seconds: float = 0.0


def may_retry(agent: Agent) -> bool:
    return agent.name.partition("/")[0] not in (*_RETRYING_CLIENTS, *_IN_PROCESS)


def is_same_model(answered: str, agent: Agent) -> bool:
    """A dated snapshot of a model is that model. Any other name is not, unless the study lists it."""
    asked = agent.name.rpartition("/")[2].removesuffix("-latest")
    plain = answered.rpartition("/")[2]
    return answered in agent.answers_as or bool(re.fullmatch(re.escape(asked) + _SNAPSHOT, plain, re.I))


class Route:
    def __init__(
        self, agent: Agent, bounds: Bounds, purse: Purse, journal: Journal, redactor: Redactor
    ) -> None:
        self.agent = agent
        self._bounds = bounds
        self._purse = purse
        self._journal = journal
        self._redactor = redactor
        self._model = _open(agent, redactor)
        past = [event for event in journal.of("probe", "halt") if event["model"] == agent.label]
        #: The name that its first good probe gave. Cells answered under any other are never pooled with it.
        self._identity: str | None = next((e["answered"] for e in past if e["event"] == "probe"), None)
        #: Why it may not be used until it is probed again.
        self.halt: str | None = past[-1]["cause"] if past and past[-1]["event"] == "halt" else None

    async def close(self) -> None:
        with contextlib.suppress(Exception):
            await self._model.api.aclose()

    async def probe(self) -> None:
        question = [ChatMessageUser(content="Reply with the word ready.")]
        self.halt = None
        output = await self.ask(
            question, [], PROBE_INPUT_TOKENS, Meter(), "probe", output_tokens=PROBE_OUTPUT_TOKENS
        )
        self._identity = output.model
        self._journal.add("probe", model=self.agent.label, answered=output.model)

    async def ask(
        self,
        messages: Sequence[ChatMessage],
        tools: Sequence[ToolDef],
        input_tokens: int,
        meter: Meter,
        purpose: str,
        *,
        deadline: float = float("inf"),
        output_tokens: int | None = None,
    ) -> ModelOutput:
        """One request, of at most `input_tokens`. Whatever goes wrong ends the cell."""
        output_tokens = output_tokens or self._bounds.output_tokens
        most = self.agent.prices.at_most(input_tokens, output_tokens)
        if self.halt:
            raise CellEnded("provider", f"the route was halted: {self.halt}")
        reservation = await self._purse.reserve(most, purpose) if most else None
        meter.requests += 1
        started = time.monotonic()
        grace = min(_GRACE_SECONDS, self._bounds.seconds) if reservation else 0
        patience = asyncio.timeout(min(self._bounds.request_seconds, deadline + grace - started))
        try:
            async with patience:
                config = GenerateConfig(max_tokens=output_tokens)
                output = await self._model.generate(list(messages), tools, config=config)
        except Exception as error:
            failure = self._silence(started, deadline) if patience.expired() else failure_of(error)
            raise self._failed(failure, reservation, meter) from None
        finally:
            meter.model_seconds += time.monotonic() - started
        try:
            self._pay(output, reservation, meter)
        finally:
            self._check_identity(output)
        return output

    def _silence(self, started: float, deadline: float) -> Failure:
        if deadline < started + self._bounds.request_seconds:
            return Failure("timeout", f"the cell's {self._bounds.seconds:g} s ran out during a request", True)
        return Failure("transport", f"no reply came in {self._bounds.request_seconds:g} s", True)

    def _failed(self, failure: Failure, reservation: Reservation | None, meter: Meter) -> CellEnded:
        cause = self._redactor.text(failure.cause)
        if reservation and failure.may_be_charged:
            meter.dollars += reservation.dollars
            self._purse.dispute(reservation, reservation.dollars, f"{cause}, so its charge is unknown")
        elif reservation:
            self._purse.charge(reservation, 0)
        if failure.is_lasting:
            self._stop(cause)
        return CellEnded(failure.status, cause)

    def _pay(self, output: ModelOutput, reservation: Reservation | None, meter: Meter) -> None:
        usage, dollars, is_known = output.usage, 0.0, _is_refusal(output)
        if usage:
            cached = (usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0)
            is_known |= (
                usage.input_tokens + sum(cached) > 0 and min(usage.input_tokens, usage.output_tokens) >= 0
            )
            # Some providers count reasoning in the total alone.
            written = max(usage.output_tokens, usage.total_tokens - usage.input_tokens - sum(cached))
            meter.input_tokens += usage.input_tokens + sum(cached)
            meter.output_tokens += written
            dollars = max(self.agent.prices.of(usage.input_tokens, written, *cached), usage.total_cost or 0)
        if reservation is None:
            if not dollars:
                return
            reservation = self._purse.hold(0, "a route that was said to be free")
        if not is_known:
            dollars, cause = reservation.dollars, "a reply gave no token counts, so its charge is unknown"
        elif dollars > reservation.dollars:
            cause = f"a request was charged ${dollars:.4f}, and could cost at most ${reservation.dollars:.4f}"
        else:
            cause = ""
        meter.dollars += dollars
        if cause:
            self._purse.dispute(reservation, dollars, cause)
            raise CellEnded("billing", cause)
        self._purse.charge(reservation, dollars)

    def _check_identity(self, output: ModelOutput) -> None:
        answered = output.model or ""
        if _is_refusal(output) or (
            answered == self._identity if self._identity else is_same_model(answered, self.agent)
        ):
            return
        cause = f"it answered as {answered[:100]!r}, not as {self._identity or self.agent.name!r}"
        self._stop(cause if self._identity else f"{cause} (`answers-as` lists a model's other names)")
        raise CellEnded("provider", cause)

    def _stop(self, cause: str) -> None:
        self.halt = cause
        self._journal.add("halt", durable=True, model=self.agent.label, cause=cause)


def _is_refusal(output: ModelOutput) -> bool:
    """Inspect turns some HTTP errors into replies, under the name that was asked for."""
    return (
        output.usage is None and not output.empty and output.stop_reason in ("model_length", "content_filter")
    )


def _open(agent: Agent, redactor: Redactor) -> Model:
    provider, arguments = agent.name.partition("/")[0], dict(agent.args)
    defaults: dict[str, Any] = {"max_connections": 64}
    if provider in _RETRYING_CLIENTS:
        arguments["max_retries"] = 0
    if provider == "openai":  # left unset, Inspect asks about it in a request of its own, outside the cap
        defaults["reasoning_summary"] = "none"
    try:
        config = GenerateConfig(**{**defaults, **agent.generate, "max_retries": 0})
        return get_model(agent.name, config=config, base_url=agent.base_url, memoize=False, **arguments)
    except Exception as error:  # each provider has its own way to say that a key or a library is missing
        said = re.sub(r"\[/?(bold|blue)\]", "", " ".join(str(error).split()))
        raise InputError(f"cannot use the model {agent.name}: {redactor.text(said)[:500]}") from None
