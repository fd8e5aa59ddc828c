"""The agent, in both shapes. Its searches are real; its choices come from a script."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import whichlayer as wl
from planted.corpus import Corpus


@dataclass(frozen=True)
class Call:
    """A search, or with `record`, a tool call that fetches one document by its id."""

    source: str
    query: str = ""
    record: str | None = None
    raises: bool = False


@dataclass(frozen=True)
class Script:
    corpus: Corpus
    chosen: tuple[str, ...]
    calls: tuple[Call, ...]
    reply: Callable[[list[wl.Document]], str]
    withheld: frozenset[str] = frozenset()
    cut: frozenset[str] = frozenset()


def scripted_agent(scripts: Mapping[str, Script], *, pipeline: bool) -> Callable[[str, str], str]:
    """With `pipeline`, a router and a rewriter are traced. Without, it is a bare tool loop."""

    @wl.agent
    def agent(question: str, script_id: str, history: object = ()) -> str:
        script = scripts[script_id]
        call = Call("")

        @wl.router
        def route(question: str) -> tuple[str, ...]:
            return script.chosen

        @wl.rewriter
        def rewrite(question: str) -> str:
            return call.query

        @wl.retriever
        def search(query: str, source: str) -> list[wl.Document]:
            if call.raises:
                raise TimeoutError("the index did not answer")
            return script.corpus.search(query, source, script.withheld)

        @wl.tool(read_only=True)
        def open_record(record: str, source: str) -> list[dict[str, str | None]]:
            if call.raises:
                raise ConnectionError("the records service is down")
            return [{"id": record, "text": script.corpus.documents[record].text}]

        @wl.reranker
        def keep(documents: list[wl.Document]) -> list[wl.Document]:
            return [document for document in documents if document.id not in script.cut]

        if pipeline:
            route(question)
        hits: list[wl.Document] = []
        records: list[wl.Document] = []
        for call in script.calls:
            with suppress(OSError):
                if call.record:
                    open_record(call.record, source=call.source)
                    records.append(script.corpus.documents[call.record])
                else:
                    hits += search(rewrite(question) if pipeline else call.query, call.source)
        return script.reply([*(keep(hits) if pipeline or script.cut else hits), *records])

    return agent
