"""The cap on a run. Each request reserves the most that it can cost, on disk, before it is sent."""

from __future__ import annotations

import asyncio
import math
from dataclasses import dataclass

from demur.core.errors import InputError
from demur.trial.journal import Journal
from demur.trial.outcomes import CellEnded


@dataclass(frozen=True)
class Account:
    """What the journal says of money."""

    #: A request whose charge was never learnt counts with all that it reserved.
    spent: float
    #: The requests that halt the run until they are settled, with the cause and the amount counted.
    disputed: dict[int, tuple[str, float]]
    #: Requests that were under way when a run was killed.
    abandoned: int

    @classmethod
    def of(cls, journal: Journal) -> Account:
        amounts: dict[int, float] = {}
        disputed: dict[int, tuple[str, float]] = {}
        under_way: set[int] = set()
        for event in journal.of("reserve", "charge", "dispute", "settle"):
            number = event["request"]
            amounts[number] = event["dollars"]
            disputed.pop(number, None)
            under_way.discard(number)
            if event["event"] == "reserve":
                under_way.add(number)
            elif event["event"] == "dispute":
                disputed[number] = (event["cause"], event["dollars"])
        return cls(sum(amounts.values()), disputed, len(under_way))


def settle(journal: Journal, charged: float | None) -> float:
    """Close the disputed requests, which together cost `charged`. Gives what the run has then spent."""
    disputed = Account.of(journal).disputed
    if not disputed:
        raise InputError("no charge is waiting to be settled.")
    if charged is not None and not 0 <= charged < math.inf:
        raise InputError("--charged must be an amount in dollars, zero or more.")
    for number, (_, counted) in disputed.items():
        journal.add(
            "settle",
            durable=True,
            request=number,
            dollars=counted if charged is None else charged / len(disputed),
        )
    return Account.of(journal).spent


@dataclass(frozen=True)
class Reservation:
    number: int
    dollars: float


class Purse:
    def __init__(self, journal: Journal, cap: float) -> None:
        self._journal = journal
        self._cap = cap
        self._spent = Account.of(journal).spent
        self._count = len(journal.of("reserve"))
        self._open: dict[int, float] = {}
        self._released = asyncio.Event()
        #: Why nothing more may be spent.
        self.halt: CellEnded | None = None

    async def reserve(self, dollars: float, purpose: str) -> Reservation:
        while not self.halt and self._spent + sum(self._open.values()) + dollars > self._cap:
            if self._open:  # they will most likely cost less than they hold
                self._released.clear()
                await self._released.wait()
            else:
                self.halt = CellEnded(
                    "budget",
                    f"the next request could cost ${dollars:.4f}, and ${self._spent:.4f} "
                    f"of the cap of ${self._cap:g} is spent",
                )
        if self.halt:
            raise CellEnded(self.halt.status, self.halt.cause)
        return self.hold(dollars, purpose)

    def hold(self, dollars: float, purpose: str) -> Reservation:
        self._count += 1
        self._open[self._count] = dollars
        self._journal.add("reserve", durable=True, request=self._count, dollars=dollars, purpose=purpose)
        return Reservation(self._count, dollars)

    def charge(self, reservation: Reservation, dollars: float) -> None:
        self._journal.add("charge", request=reservation.number, dollars=dollars)
        self._release(reservation, dollars)

    def dispute(self, reservation: Reservation, dollars: float, cause: str) -> None:
        """The charge is unknown, or above what was reserved. Either way the cap is no longer assured."""
        self._journal.add("dispute", durable=True, request=reservation.number, dollars=dollars, cause=cause)
        self.halt = CellEnded("billing", f"the run was halted: {cause}")
        self._release(reservation, dollars)

    def _release(self, reservation: Reservation, dollars: float) -> None:
        self._spent += dollars
        del self._open[reservation.number]
        self._released.set()
