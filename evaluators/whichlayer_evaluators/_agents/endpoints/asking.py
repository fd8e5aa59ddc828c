"""Asking an endpoint the cases, a few at a time."""

import threading
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from http.cookiejar import CookieJar
from itertools import islice
from queue import SimpleQueue
from typing import TYPE_CHECKING

from whichlayer_collector import Trace, Turn
from whichlayer_evaluators._agents.endpoints import replies as reading
from whichlayer_evaluators._agents.endpoints.client import Client, Reply
from whichlayer_evaluators._agents.endpoints.errors import StreamFailed, Unreadable
from whichlayer_evaluators._agents.endpoints.synthesis import synthesize
from whichlayer_evaluators._agents.endpoints.template import Template
from whichlayer_evaluators._agents.users import User, Users
from whichlayer_evaluators._model import Case, Exchange, Listing, RecordedAnswer, is_conversation
from whichlayer_evaluators._runs import joined, wait_for_spans
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgeError, open_judges
from whichlayer_evaluators._settings import EndpointSettings, Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_TOP_OF_A_SEARCH = 10


@dataclass(frozen=True, slots=True)
class Asked:
    case: Case
    exchange: Exchange
    recorded: RecordedAnswer


@dataclass(frozen=True, slots=True)
class Conversed:
    """One trial. Each turn's case has that turn's question and history."""

    case: Case
    trial: int
    turns: Sequence[Asked]
    user: User


class Endpoint:
    def __init__(
        self,
        name: str,
        target: EndpointSettings,
        template: Template,
        settings: Settings,
        store: "Store",
        judges: Sequence[JudgeClient],
        users: Users,
    ) -> None:
        """The model for synthesis shares the spending cap of `judges`."""
        self._name, self._target, self._template = name, target, template
        self._settings, self._store = settings, store
        self._users = users
        self._model: JudgeClient | None = None
        if target.answer is None and settings.synthesis is not None:
            alone = settings.model_copy(update={"judges": (settings.synthesis.as_judge(),)})
            (self._model,) = open_judges(alone, beside=judges)

    def ask_all(self, work: Iterable[tuple[Case, int]]) -> Generator[Conversed, None, None]:
        """Yield each trial as it ends. After a stop, those under way are yielded first."""
        client = Client(self._name, self._target, self._template, self._settings.timeout)
        ended: SimpleQueue[Conversed | Exception] = SimpleQueue()
        remaining, running = iter(work), 0
        failure: Exception | None = None

        def ask(case: Case, number: int) -> None:
            try:
                ended.put(self._converse(client, case, number))
            except Exception as error:
                ended.put(error)

        try:
            while True:
                for item in islice(remaining, self._settings.concurrency - running):
                    # A pool's threads would keep the process waiting for a reply after Ctrl-C.
                    threading.Thread(target=ask, args=item, daemon=True).start()
                    running += 1
                if not running:
                    break
                outcome = ended.get()
                running -= 1
                if isinstance(outcome, Conversed):
                    yield outcome
                elif failure is None:
                    failure, remaining = outcome, iter(())
                    client.halt()
        finally:
            client.close()
        if failure is not None:
            raise failure

    def _converse(self, client: Client, case: Case, number: int) -> Conversed:
        user, jar, turns = self._users.of(case, number), CookieJar(), list[Asked]()
        asked = case
        while user.cut_short is None:
            request = self._template.request(
                case, user.said[-1], user.history, user.conversation_id
            )
            reply = client.send(request, jar)
            turns.append(self._take(client, reply, asked, number))
            if not (is_conversation(case) and self._goes_on(user, turns[-1])):
                break
            heard = Turn("user", asked.question), Turn("assistant", turns[-1].recorded.answer or "")
            labels = next(iter(case.follow_ups[len(turns) - 1 : len(turns)]), case)
            later = {
                "question": user.said[-1],
                "history": (*asked.history, *heard),
                "expected_fields": labels.expected_fields or case.expected_fields,
            }
            asked = case.model_copy(update=later)
        return Conversed(case, number, turns, user)

    def _goes_on(self, user: User, turn: Asked) -> bool:
        if turn.exchange.fault is not None:
            return False
        heard = Trace(answer=turn.recorded.answer)
        return user.goes_on(joined(heard, turn.exchange, self._store, self._settings.hints))

    def _take(self, client: Client, reply: Reply, case: Case, number: int) -> Asked:
        target = self._target
        version = reading.version_among(reply.headers, target)
        exchange = replace(
            reply.exchange,
            api_version=version and self._template.without_secrets(version),
            search_only=target.answer is None,
            wait_for_spans=target.wait_for_spans,
        )
        # A crash found nothing. Were it skipped, an endpoint's recall would rise as it failed.
        nothing = None if target.documents is None else ()
        empty = RecordedAnswer(
            case_id=case.id, trial=number, documents=nothing, seconds=exchange.seconds
        )
        asked = Asked(case, exchange, empty)
        if exchange.fault is None:
            try:
                asked = self._synthesized(self._read(asked, reply))
            except Unreadable as error:
                failed = replace(exchange, problem=self._said(error), fault="ours")
                asked = replace(asked, exchange=failed)
            except StreamFailed as error:
                failed = replace(exchange, problem=self._said(error), fault="endpoint")
                asked = replace(asked, exchange=failed)
        if asked.exchange.fault != "ours":
            wait_for_spans(self._store, exchange, self._settings.hints, client.pause)
        return asked

    def _said(self, error: Exception) -> str:
        return self._template.without_secrets(str(error)).encode(errors="replace").decode()

    def _read(self, asked: Asked, reply: Reply) -> Asked:
        target, exchange = self._target, asked.exchange
        content_type = reply.headers.get("content-type", "")
        body = reading.ReplyBody(reply.text, content_type, target, self._template.without_secrets)
        found: dict[str, object] = {}
        if target.answer is not None:
            is_structured = bool(asked.case.expected_fields)
            found["answer"] = body.answer(target.answer, is_structured=is_structured)
            if is_structured and isinstance(body.whole, dict):
                found["fields"] = body.whole
        if target.citations is not None:
            found["citations"] = reading.citations_in(body, target.citations)
        if target.version is not None:
            exchange = replace(exchange, api_version=body.version(target.version))
        if target.documents is not None:
            documents = reading.documents_in(body, target.documents, target.fields)
            top = target.top or (_TOP_OF_A_SEARCH if exchange.search_only else None)
            found["documents"] = documents[:top]
            results = (Listing(*map(d.metadata.get, ("title", "url", "date"))) for d in documents)
            exchange = replace(exchange, result_count=len(documents), results=tuple(results))
        return Asked(asked.case, exchange, asked.recorded.model_copy(update=found))

    def _synthesized(self, asked: Asked) -> Asked:
        if self._model is None or self._settings.synthesis is None:
            return asked
        case, recorded, prompt = asked.case, asked.recorded, self._settings.synthesis.prompt
        exchange = replace(asked.exchange, synthesis_model=self._model.model)
        try:
            documents = recorded.documents or ()
            answer, used = synthesize(self._model, prompt, case, documents, recorded.trial)
        except JudgeError as error:
            problem = f"the synthesis failed ({error})"
            return Asked(case, replace(exchange, problem=problem, fault="synthesis"), recorded)
        answered = recorded.model_copy(update={"answer": answer, "cost": used.cost})
        return Asked(case, replace(exchange, synthesis_adjustments=used.adjustments), answered)
