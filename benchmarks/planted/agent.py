"""The agent, in both shapes. Its searches are real, and its choices come from a script.

It acts on what each layer returns, so a corrected layer changes what follows.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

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
    """What it says with all the needed documents."""
    needed: frozenset[str] = frozenset()
    short_reply: Callable[[list[wl.Document]], str] | None = None
    """What it says without them."""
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

        calls = script.calls
        if pipeline and (sources := tuple(route(question))) != script.chosen:
            calls = tuple(replace(calls[0], source=source) for source in sources)
        hits: list[wl.Document] = []
        records: list[wl.Document] = []
        for call in calls:
            with suppress(OSError):
                if call.record:
                    rows = open_record(call.record, source=call.source)
                    records += [wl.Document(row["id"], row["text"]) for row in rows]
                else:
                    hits += search(rewrite(question) if pipeline else call.query, call.source)
        given = [*(keep(hits) if pipeline or script.cut else hits), *records]
        has_all = script.needed <= {document.id for document in given}
        return (script.reply if has_all else script.short_reply or script.reply)(given)

    return agent
