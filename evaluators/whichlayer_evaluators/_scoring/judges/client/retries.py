"""Trying a request again after a failure that may pass, for judges and HTTP targets alike."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

T = TypeVar("T")

LONGEST_WAIT = 120
_WAIT_IN_BODY = re.compile(
    r'(?:"retryDelay": ?"|(?:retry|try again) (?:in|after) )'
    r"(?:(\d{1,4})m(?=\d))?(\d{1,9}(?:\.\d+)?) ?(ms|s)",
    re.IGNORECASE,
)


def with_retries(
    attempt: Callable[[], T],
    retries: int,
    *,
    may_pass: Callable[[T], bool],
    wait_asked: Callable[[T], float | None],
    pause: Callable[[T, float], None],
) -> T:
    """The outcome of the last attempt. A server that asks for too long a wait gets no other."""
    from tenacity import RetryCallState, Retrying, retry_if_result, wait_exponential, wait_random

    backoff = wait_exponential(0.4, max=30) + wait_random(0, 0.2)

    def last(state: RetryCallState) -> T:
        assert state.outcome is not None
        outcome: T = state.outcome.result()
        return outcome

    def wait(state: RetryCallState) -> float:
        return backoff(state) if (asked := wait_asked(last(state))) is None else asked

    return Retrying(
        retry=retry_if_result(may_pass),
        wait=wait,
        stop=lambda state: state.attempt_number > retries or state.upcoming_sleep > LONGEST_WAIT,
        # The caller does the waiting, since a run that is stopped must end it.
        before_sleep=lambda state: pause(last(state), state.upcoming_sleep),
        sleep=lambda _: None,
        retry_error_callback=last,
    )(attempt)


def retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that a server asks for. It may give a date, and Gemini says it in the body."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    waits = (
        60 * int(minutes or 0) + float(number) / (1000 if unit.lower() == "ms" else 1)
        for minutes, number, unit in _WAIT_IN_BODY.findall(body)
    )
    return max(waits, default=None)
