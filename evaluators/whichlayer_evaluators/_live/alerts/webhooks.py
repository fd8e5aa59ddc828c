"""Delivering notices: in order, and again after a failure.

Retries are due times in the store, and not a library's loop, so that they outlive the process.
"""

import hashlib
import html
import logging
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from whichlayer_collector._store import Store
from whichlayer_evaluators._live.alerts.records import Notice
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._settings import WebhookSettings

_TIMEOUT_SECONDS = 5
_CLAIM_NS = 60 * 10**9
_FIRST_WAIT_NS, _LONGEST_WAIT_NS = 5 * 10**9, 600 * 10**9
_GIVE_UP_SECONDS = 86_400
_MARKS = {"firing": "Alert", "moved": "Moved", "resolved": "Over", "removed": "Removed"}

_log = logging.getLogger("whichlayer.alerts")


@dataclass(frozen=True, slots=True)
class Webhook:
    label: str
    url: str = field(repr=False)
    slack: bool
    id: str


def read_webhooks(written: Sequence[WebhookSettings]) -> list[Webhook]:
    """No message here repeats an address."""
    import httpx

    webhooks = {}
    for number, each in enumerate(written, 1):
        label = f"webhooks[{number}]"
        url = (os.environ.get(each.url_env, "") if each.url_env else each.url or "").strip()
        if each.url_env and not url:
            raise InputError(
                f"{label}: {each.url_env} is not set. Set it to the webhook's address."
            )
        try:
            parts = urlsplit(str(httpx.URL(url)))
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except (ValueError, httpx.InvalidURL):
            usable = False
        if not usable:
            raise InputError(
                f"{label}: {each.url_env or 'url'} should be an address that starts with https://"
                " or http://."
            )
        slack = each.format == "slack" if each.format else parts.hostname == "hooks.slack.com"
        # By the variable's name, so that what waits is delivered once a wrong address is mended.
        id = hashlib.sha256(ascii((each.url_env or url, each.format)).encode()).hexdigest()[:32]
        webhooks[id] = Webhook(label, url, slack, id)
    return list(webhooks.values())


def deliver(store: Store, webhooks: Sequence[Webhook], now_ns: int) -> None:
    """A webhook's later notices wait behind a failed one, so no end precedes its beginning."""
    known, held = {webhook.id: webhook for webhook in webhooks}, set()
    began = time.monotonic_ns()
    for delivery in store.alerts.undelivered():
        notice, webhook = Notice.model_validate(delivery.data), known.get(delivery.webhook)
        if now_ns / 1e9 - notice.at.timestamp() > _GIVE_UP_SECONDS:
            store.alerts.forget(delivery)
            _log.warning("gave up delivering the alert '%s' after a day", notice.name)
        elif webhook is None or webhook.id in held:
            continue
        elif delivery.due_ns > now_ns or not store.alerts.claim(
            delivery, now_ns + time.monotonic_ns() - began + _CLAIM_NS
        ):
            held.add(webhook.id)
        elif error := _post(webhook, notice):
            held.add(webhook.id)
            wait = min(_FIRST_WAIT_NS * 2**delivery.attempts, _LONGEST_WAIT_NS)
            store.alerts.postpone(delivery, now_ns + wait, f"{webhook.label} {error}")
            _log.warning("%s %s. Trying again in %d s", webhook.label, error, wait // 10**9)
        else:
            store.alerts.forget(delivery)


def _post(webhook: Webhook, notice: Notice) -> str | None:
    """What went wrong, in our own words: a library's or a server's may hold the address."""
    import httpx

    def is_another(record: logging.LogRecord) -> bool:
        return str(httpx.URL(webhook.url)) not in record.getMessage()

    body = slack_message(notice) if webhook.slack else notice.model_dump(mode="json")
    # httpx logs each request's address.
    logging.getLogger("httpx").addFilter(is_another)
    try:
        with httpx.stream("POST", webhook.url, json=body, timeout=_TIMEOUT_SECONDS) as reply:
            return None if reply.is_success else f"answered {reply.status_code}"
    except (httpx.HTTPError, OSError, UnicodeError) as error:
        return f"was not reached ({type(error).__name__})"
    finally:
        logging.getLogger("httpx").removeFilter(is_another)


def slack_message(notice: Notice) -> dict[str, Any]:
    """Plain text throughout, so that a user's question can neither mention, link nor format."""
    title = f"{_MARKS[notice.event]}: {notice.name}" + (
        f" ({notice.topic})" if notice.topic else ""
    )
    lines = [f"{title}\n{notice.summary}"]
    for each in notice.samples:
        said = each.comment and f"The user said: “{each.comment}”"
        parts = each.question and f"“{each.question}”", said, each.reason, f"Trace {each.trace_id}"
        lines.append("\n".join(filter(None, parts)))
    texts = [html.escape(line, quote=False)[:3000] for line in lines]
    return {
        "text": texts[0],
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}}
            for text in texts
        ],
    }
