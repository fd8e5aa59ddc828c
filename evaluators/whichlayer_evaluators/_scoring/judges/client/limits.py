"""What all the judges of one command share: places for calls, a budget, and the order to stop."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from whichlayer_evaluators._scoring.judges.client.errors import JudgeStopped


@dataclass(eq=False)
class Charge:
    """The most that a call can cost, until the caller knows better."""

    amount: float


class CallLimits:
    def __init__(self, concurrency: int, max_cost: float | None) -> None:
        self._concurrency = concurrency
        self._cap = math.inf if max_cost is None else max_cost
        self._spent = 0.0
        self._open: dict[Charge, float] = {}
        self._stopped: str | None = None
        self._changed = threading.Condition()

    @contextmanager
    def call(self, most: float) -> Iterator[Charge]:
        """Wait for a place, and set `most` aside, so that calls at once cannot pass the cap."""
        charge = Charge(most)
        with self._changed:
            while True:
                self._raise_if_stopped()
                if self._spent + most > self._cap:
                    self.stop(
                        f"the judges have spent ${self._spent:.4f}, and a call that may cost"
                        f" ${most:.4f} would pass the cap of ${self._cap:g}. Raise it with"
                        " --max-cost, or max_cost under [judging]."
                    )
                affordable = self._spent + sum(self._open.values()) + most <= self._cap
                if affordable and len(self._open) < self._concurrency:
                    break
                self._changed.wait()
            self._open[charge] = most
        try:
            yield charge
        finally:
            with self._changed:
                del self._open[charge]
                self._spent += charge.amount
                self._changed.notify_all()

    def pause(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._stopped is not None, seconds)
            self._raise_if_stopped()

    def halt(self, why: str) -> None:
        """Let no further call start."""
        with self._changed:
            self._stopped = self._stopped or why
            self._changed.notify_all()

    def stop(self, why: str) -> NoReturn:
        self.halt(why)
        raise JudgeStopped(self._stopped) from None

    def _raise_if_stopped(self) -> None:
        if self._stopped is not None:
            raise JudgeStopped(self._stopped)
