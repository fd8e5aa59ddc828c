"""Opening the judges of one command, which share a cache, a budget and a limit on calls."""

import threading
from collections.abc import Sequence

from whichlayer._export import home
from whichlayer_evaluators._scoring.judges.client.asking import DryRunClient, JudgeClient
from whichlayer_evaluators._scoring.judges.client.cache import Cache
from whichlayer_evaluators._scoring.judges.client.chat_model import ChatModel
from whichlayer_evaluators._scoring.judges.client.limits import CallLimits
from whichlayer_evaluators._settings import JudgeSettings, Settings


class JudgePool:
    """Safe to use from several threads."""

    def __init__(
        self, settings: Settings, *, dry_run: bool = False, limits: CallLimits | None = None
    ) -> None:
        judging = settings.judging
        self._prices, self._dry_run = settings.hints.prices, dry_run
        self._capped = judging.max_cost is not None
        self._limits = limits or CallLimits(judging.concurrency, judging.max_cost)
        self._cache = Cache(home()) if judging.cache else None
        self._clients: dict[JudgeSettings, JudgeClient] = {}
        self._opening = threading.Lock()

    def client(self, judge: JudgeSettings) -> JudgeClient:
        """The same one each time. InputError for a judge that is sure to fail."""
        with self._opening:
            if judge not in self._clients:
                chat = ChatModel(judge, self._prices, self._limits, self._capped)
                if not self._dry_run:
                    chat.check()
                kind = DryRunClient if self._dry_run else JudgeClient
                self._clients[judge] = kind(judge, chat, self._limits, self._cache)
            return self._clients[judge]


def open_judges(
    settings: Settings, *, beside: Sequence[JudgeClient] = ()
) -> tuple[JudgeClient, ...]:
    """The judges that the settings name.

    They share the budget and the limit on calls of those `beside` them. One that is the same model
    at the same address also shares a key that was given in code.
    """
    pool = JudgePool(settings, limits=beside[0].limits if beside else None)
    keyed = [client.settings for client in beside]
    return tuple(pool.client(judge.with_key_from(keyed)) for judge in settings.judges)
