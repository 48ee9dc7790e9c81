"""The C3 linearization, which gives Python's method resolution order."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Hashable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def merge_orders(of_bases: Sequence[Sequence[T]]) -> list[T]:
    """Return a class's ancestors in order, given the order of each direct base, which starts with that base.

    Where Python would refuse the class as inconsistent, the leftmost base goes first.
    """
    if len(of_bases) == 1:
        return list(of_bases[0])
    queues = [deque(order) for order in (*of_bases, [order[0] for order in of_bases]) if order]
    waiting = Counter(item for queue in queues for item in list(queue)[1:])
    merged: dict[T, None] = {}
    while queues := [queue for queue in queues if queue]:
        merged[next((queue[0] for queue in queues if not waiting[queue[0]]), queues[0][0])] = None
        for queue in queues:
            while queue and queue[0] in merged:
                queue.popleft()
                waiting.subtract([queue[0]] if queue else [])
    return list(merged)
