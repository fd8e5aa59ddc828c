"""The page of live traffic: its alerts, rates and topics."""

import time

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from whichlayer_app._web.pages.live_charts import bars, charts
from whichlayer_app._web.pages.live_topics import topics_in
from whichlayer_app._web.pages.monitor_links import alert_url, traces_url
from whichlayer_app._web.pages.request import store_of
from whichlayer_app._web.pages.responses import page
from whichlayer_evaluators import InputError
from whichlayer_evaluators._live.alerts import (
    ABANDONED_NS,
    alert_states,
    length_of,
    recent_history,
    recent_notices,
)

router = APIRouter()

_MINUTE_NS = 60 * 10**9
_RANGES = {
    "1h": ("1 hour", 2 * _MINUTE_NS, 30),
    "24h": ("24 hours", 60 * _MINUTE_NS, 24),
    "7d": ("7 days", 360 * _MINUTE_NS, 28),
    "30d": ("30 days", 1440 * _MINUTE_NS, 30),
}
_NOTICES = 20


@router.get("/monitor")
def monitor(request: Request, last: str = "24h") -> HTMLResponse:
    if last not in _RANGES:
        raise InputError(f"there is no such range of time. Give {', '.join(_RANGES)}.")
    store, now_ns = store_of(request), time.time_ns()
    _, step_ns, steps = _RANGES[last]
    past, until_ns, newest, quiet = recent_history(store, now_ns, step_ns, steps)
    topics_window = past.total.start_ns, until_ns + 1
    try:
        topics, problem = topics_in(request, *topics_window), None
    except InputError as error:
        topics, problem = None, str(error)
    return page(
        request,
        "monitor.html",
        ranges={key: label for key, (label, _, _) in _RANGES.items()},
        last=last,
        newest=newest,
        quiet=quiet,
        history=past,
        charts=charts(past),
        bars=bars,
        topics=topics,
        topics_problem=problem,
        topics_window=topics_window,
        traces_url=traces_url,
        alert_url=alert_url,
        alerts=alert_states(store),
        stale_ns=now_ns - ABANDONED_NS,
        notices=recent_notices(store, _NOTICES),
        undelivered=[each for each in store.alerts.undelivered() if each.error],
        length_of=length_of,
    )
