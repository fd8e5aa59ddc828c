"""Sending one request: paced, retried, and with each failure put down to whoever caused it."""

import random
import secrets
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import TYPE_CHECKING, NoReturn

from opentelemetry import context

from whichlayer_evaluators._agents.endpoints.template import Request, Template
from whichlayer_evaluators._model import Exchange, InputError, counted, shortened, trial_span_id
from whichlayer_evaluators._scoring.judges.client import complaint_in, retry_after
from whichlayer_evaluators._settings import SECRET, EndpointSettings

if TYPE_CHECKING:
    import httpx

_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 30
_LONGEST_WAIT = 120
_LARGEST_REPLY = 32 * 2**20


class EndpointStopped(InputError):
    """No further request can succeed, so the run stops with what it has saved."""


@dataclass(frozen=True, slots=True)
class Reply:
    exchange: Exchange
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    unreachable: bool = False
    transient: bool = False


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
            limits=httpx.Limits(max_connections=None),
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

    def send(self, request: Request, jar: CookieJar, *, may_act: bool) -> Reply:
        """`jar` has the trial's cookies, and takes those of the reply.

        A request that `may_act` is sent again only if the endpoint cannot have worked on it.
        """
        number = 0
        while True:
            number += 1
            self._wait_for_turn()
            reply = self._attempt(request, jar, number)
            if not reply.transient:
                return reply
            was_turned_away = reply.unreachable or reply.exchange.status in (408, 429)
            if may_act and not was_turned_away and self._settings.retries:
                problem = f"{reply.exchange.problem}. It may have acted, so it was not asked again"
                return replace(reply, exchange=replace(reply.exchange, problem=problem))
            wait = retry_after(reply.headers)
            if number > self._settings.retries or (wait or 0) > _LONGEST_WAIT:
                return self._given_up(reply, wait)
            if wait is None:
                backoff = min(_FIRST_WAIT * 2 ** (number - 1), _LONGEST_BACKOFF)
                wait = backoff * random.SystemRandom().uniform(0.75, 1)
            if reply.exchange.status == 429:
                # The limit is the account's, so the other trials hold back too.
                with self._changed:
                    self._next_start = max(self._next_start, time.monotonic() + wait)
            else:
                self.pause(wait)

    def _given_up(self, reply: Reply, wait: float | None) -> Reply:
        problem = f"{reply.exchange.problem}, after {counted(reply.exchange.requests, 'request')}"
        if reply.unreachable and not self._has_answered:
            self._stop(f"cannot be reached ({problem}). Is it running?")
        if (wait or 0) > _LONGEST_WAIT:
            problem += f". It asks for a wait of {wait:,.0f} s"
        if reply.exchange.status == 429:
            problem += ". Lower requests_per_second, or raise retries"
        return replace(reply, exchange=replace(reply.exchange, problem=problem))

    def _wait_for_turn(self) -> None:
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
                text = _read(response, start + self._timeout)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            failed = replace(so_far(), problem=f"no connection: {self._said(error)}")
            return Reply(replace(failed, fault="endpoint"), unreachable=True, transient=True)
        except (httpx.TimeoutException, TimeoutError):
            late = f"no whole reply in {self._timeout:g} s"
            return Reply(replace(so_far(), problem=late, fault="endpoint"))
        except (httpx.InvalidURL, httpx.LocalProtocolError) as error:
            unsent = f"the request cannot be sent: {self._said(error)}"
            return Reply(replace(so_far(), problem=unsent, fault="ours"))
        except httpx.HTTPError as error:
            broken = f"the reply broke off: {self._said(error)}"
            return Reply(replace(so_far(), problem=broken, fault="endpoint"), transient=True)
        finally:
            context.detach(quiet)
        exchange = replace(so_far(), status=response.status_code)
        if text is None:
            large = f"the reply is over {_LARGEST_REPLY >> 20} MiB. Ask for fewer results"
            return Reply(replace(exchange, problem=large, fault="ours"))
        return self._by_status(Reply(exchange, dict(response.headers), text), response.status_code)

    def _by_status(self, reply: Reply, status: int) -> Reply:
        if 200 <= status < 300:
            self._has_answered = True
            return reply
        said = f"HTTP {status}: {self._said(complaint_in(reply.text)) or 'no message'}"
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
        return replace(reply, exchange=failed, transient=theirs or status in (408, 429))

    @property
    def _has_one_path(self) -> bool:
        return "{{" not in self._settings.url.partition("?")[0]

    def _said(self, what: object) -> str:
        hidden = self._template.without_secrets(str(what), shortest=3)
        return shortened(hidden.encode(errors="replace").decode(), 300)

    def _stop(self, problem: str) -> NoReturn:
        self.halt(f"target '{self._name}' {problem}")
        raise EndpointStopped(self._stopped)


def _read(response: "httpx.Response", deadline: float) -> str | None:
    """None for a reply that is too large. httpx's own time limit is for each read alone."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) > _LARGEST_REPLY:
            return None
    return body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
