"""Sending one request: paced, retried, and with each failure put down to whoever caused it."""

import secrets
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from itertools import count
from typing import NoReturn

from opentelemetry import context

from whichlayer_evaluators._agents.endpoints.errors import EndpointStopped
from whichlayer_evaluators._agents.endpoints.receiving import (
    LARGEST_REPLY,
    BrokeOff,
    TooLarge,
    receive,
)
from whichlayer_evaluators._agents.endpoints.streams import error_reported
from whichlayer_evaluators._agents.endpoints.template import Request, Template
from whichlayer_evaluators._model import Exchange, counted, shortened, trial_span_id
from whichlayer_evaluators._scoring.judges.client import (
    LONGEST_WAIT,
    complaint_in,
    retry_after,
    with_retries,
)
from whichlayer_evaluators._settings import SECRET, EndpointSettings

_TURNED_AWAY = (408, 429)
# Servers close idle connections after 2 s or more. A request sent just then would count as a crash.
_SECONDS_IDLE = 1


@dataclass(frozen=True, slots=True)
class Reply:
    exchange: Exchange
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    unreachable: bool = False
    transient: bool = False
    wait: float | None = None
    """The seconds for which the endpoint asks to be left alone."""


class Client:
    """Safe to use from several threads."""

    def __init__(
        self, name: str, settings: EndpointSettings, template: Template, timeout: float
    ) -> None:
        import httpx

        self._name, self._settings, self._template = name, settings, template
        self._timeout = timeout
        # No redirect is followed: a secret may be in any header, the address or the body.
        self._http = httpx.Client(
            timeout=timeout,
            follow_redirects=False,
            limits=httpx.Limits(max_connections=None, keepalive_expiry=_SECONDS_IDLE),
            # Its own jar takes no cookie, or one trial would carry on another's session.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
        self._changed = threading.Condition()
        self._next_start = 0.0
        self._stopped: str | None = None
        self._has_answered = False

    def halt(self, why: str = "the run was stopped.") -> None:
        with self._changed:
            self._stopped = self._stopped or why
            self._changed.notify_all()

    def close(self) -> None:
        self.halt()
        self._http.close()

    def pause(self, seconds: float) -> None:
        with self._changed:
            if self._changed.wait_for(lambda: self._stopped is not None, seconds):
                raise EndpointStopped(self._stopped)

    def send(self, request: Request, jar: CookieJar) -> Reply:
        """`jar` has the trial's cookies, and takes those of the reply."""
        numbers = count(1)

        def attempt() -> Reply:
            self._wait_for_rate_limit()
            return self._attempt(request, jar, next(numbers))

        reply = with_retries(
            attempt,
            self._settings.retries,
            may_pass=self._may_be_sent_again,
            wait_asked=lambda reply: reply.wait,
            pause=self._back_off,
        )
        return self._given_up(reply) if reply.transient else reply

    def _may_be_sent_again(self, reply: Reply) -> bool:
        """The agent behind any request may have written something before it failed."""
        was_turned_away = reply.unreachable or reply.exchange.status in _TURNED_AWAY
        return was_turned_away or (reply.transient and self._settings.resend_turns)

    def _back_off(self, reply: Reply, seconds: float) -> None:
        if reply.exchange.status == 429:
            # The limit is the account's, so the other trials hold back too.
            with self._changed:
                self._next_start = max(self._next_start, time.monotonic() + seconds)
        else:
            self.pause(seconds)

    def _given_up(self, reply: Reply) -> Reply:
        problem = reply.exchange.problem or ""
        if self._may_be_sent_again(reply):
            problem += f", after {counted(reply.exchange.requests, 'request')}"
            if reply.unreachable and not self._has_answered:
                self._stop(f"cannot be reached ({problem}). Is it running?")
            if (reply.wait or 0) > LONGEST_WAIT:
                problem += f". It asks for a wait of {reply.wait:,.0f} s"
            if reply.exchange.status == 429:
                problem += ". Lower requests_per_second, or raise retries"
        elif self._settings.retries:
            problem = (
                f"{problem.rstrip('.')}. It may have acted, so it was not asked again."
                " If that is safe, set resend_turns = true"
            )
        return replace(reply, exchange=replace(reply.exchange, problem=problem))

    def _wait_for_rate_limit(self) -> None:
        rate = self._settings.requests_per_second
        with self._changed:
            while self._stopped is None and (wait := self._next_start - time.monotonic()) > 0:
                self._changed.wait(wait)
            if self._stopped is not None:
                raise EndpointStopped(self._stopped)
            self._next_start = time.monotonic() + (1 / rate if rate else 0)

    def _attempt(self, request: Request, jar: CookieJar, number: int) -> Reply:
        import httpx

        # Each request has a trace of its own, so that a failed one's spans join no trial.
        trace_id = secrets.token_hex(16)
        span_id = trial_span_id(trace_id)
        headers = {**request.headers, "traceparent": f"00-{trace_id}-{span_id}-01"}
        start = time.monotonic()

        def so_far() -> Exchange:
            seconds = time.monotonic() - start
            return Exchange(trace_id=trace_id, span_id=span_id, seconds=seconds, requests=number)

        # Instrumented, httpx would replace the traceparent and record the address with its key.
        quiet = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        try:
            cookies = httpx.Cookies(jar)
            built = self._http.build_request(
                request.method, request.url, headers=headers, content=request.body
            )
            cookies.set_cookie_header(built)
            with closing(self._http.send(built, stream=True)) as response:
                cookies.extract_cookies(response)
                text, held_open = receive(response, start + self._timeout - time.monotonic())
        except TooLarge:
            large = f"the reply is over {LARGEST_REPLY >> 20} MiB. Ask for fewer results"
            return Reply(
                replace(so_far(), status=response.status_code, problem=large, fault="ours")
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            failed = replace(so_far(), problem=f"no connection: {self._said(error)}")
            return Reply(replace(failed, fault="endpoint"), unreachable=True, transient=True)
        except (httpx.TimeoutException, TimeoutError):
            late = f"no whole reply in {self._timeout:g} s"
            return Reply(replace(so_far(), problem=late, fault="endpoint"))
        except (httpx.InvalidURL, httpx.LocalProtocolError) as error:
            unsent = f"the request cannot be sent: {self._said(error)}"
            return Reply(replace(so_far(), problem=unsent, fault="ours"))
        except (httpx.HTTPError, BrokeOff) as error:
            reported = error_reported(error.text) if isinstance(error, BrokeOff) else None
            broken = f"the reply broke off: {self._said(reported or error)}"
            return Reply(replace(so_far(), problem=broken, fault="endpoint"), transient=True)
        finally:
            context.detach(quiet)
        exchange = so_far()
        exchange = replace(
            exchange, status=response.status_code, seconds=exchange.seconds - held_open
        )
        return self._by_status(Reply(exchange, dict(response.headers), text), response.status_code)

    def _by_status(self, reply: Reply, status: int) -> Reply:
        if 200 <= status < 300:
            self._has_answered = True
            return reply
        hidden = self._template.without_secrets(reply.text)
        said = f"HTTP {status}: {self._said(complaint_in(hidden)) or 'no message'}"
        if status == 406:
            said += '. If it streams, add Accept = "text/event-stream" to its headers'
        if 300 <= status < 400:
            where = self._said(reply.headers.get("location", "").partition("?")[0])
            said = f"HTTP {status}: a redirect to '{where}', which is not followed"
        if status == 401 or (status == 403 and not self._has_answered):
            used = sorted(each for each in self._settings.placeholders if each.startswith(SECRET))
            variables = " and ".join(each.removeprefix(SECRET) for each in used)
            self._stop(f"refused access ({said}). Check {variables or 'its headers'}.")
        if status == 402:
            self._stop(f"has no credit left ({said}).")
        if status in (301, 308, 404, 405) and not self._has_answered and self._has_one_path:
            self._stop(f"is not at that address ({said}). Correct it, and start a new run.")
        theirs = status >= 500
        failed = replace(reply.exchange, problem=said, fault="endpoint" if theirs else "ours")
        transient, wait = theirs or status in _TURNED_AWAY, retry_after(reply.headers, reply.text)
        return replace(reply, exchange=failed, transient=transient, wait=wait)

    @property
    def _has_one_path(self) -> bool:
        return "{{" not in self._settings.url.partition("?")[0]

    def _said(self, what: object) -> str:
        hidden = self._template.without_secrets(str(what), shortest=3)
        return shortened(hidden.encode(errors="replace").decode(), 300)

    def _stop(self, problem: str) -> NoReturn:
        self.halt(f"target '{self._name}' {problem}")
        raise EndpointStopped(self._stopped)
