"""A search agent over a folder with a corpus.jsonl: one tool in a loop, no router, no rewriter.

    whichlayer run examples/search_agent.py:answer --cases FOLDER/golden.csv --set corpus=FOLDER

Each line of the corpus has an `id` and a `text`, and may have a `title` and a `source`. The agent
answers with the sentences that best fit the question. With `--set model=NAME`, a model at
OPENAI_BASE_URL drives the loop and writes the answer.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import bm25s
from bm25s.stopwords import STOPWORDS_EN_PLUS
from Stemmer import Stemmer

import whichlayer as wl

STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)
MOST_SEARCHES = 3
NO_ANSWER = "I don't have that information."


def words(text: str) -> list[str]:
    kept = [word for word in re.findall(r"\w\w+", text.lower()) if word not in STOP_WORDS]
    return list(Stemmer("english").stemWords(kept))


class Index:
    def __init__(self, documents: list[wl.Document]) -> None:
        self.documents = documents
        self.bm25 = bm25s.BM25()
        self.bm25.index([words(d.text or "") for d in documents], show_progress=False)

    def best(self, query: str, count: int) -> list[wl.Document]:
        if not (asked := words(query)):
            return []
        scores = self.bm25.get_scores(asked)
        return [self.documents[i] for i in (-scores).argsort()[:count] if scores[i] > 0]


class Library:
    def __init__(self, folder: str, top_k: int) -> None:
        by_source = defaultdict(list)
        with (Path(folder) / "corpus.jsonl").open(encoding="utf-8-sig") as lines:
            for row in map(json.loads, filter(str.strip, lines)):
                text = "\n".join(filter(None, [row.get("title"), row["text"]]))
                source = row.get("source") or "corpus"
                by_source[source].append(wl.Document(str(row["id"]), text, source=source))
        self.top_k = top_k
        self.sources = {name: Index(documents) for name, documents in by_source.items()}
        self.catalogue = Index([d for documents in by_source.values() for d in documents])

    @wl.retriever
    def search(self, query: str, source: str) -> list[wl.Document]:
        return self.sources[source].best(query, self.top_k)

    def likeliest_source(self, query: str) -> str:
        """Stands in for the model's choice, where there is no model."""
        sources = [d.source or "" for d in self.catalogue.best(query, 3)] or list(self.sources)
        return max(sources, key=sources.count)


open_library = cache(Library)


@wl.agent
def answer(
    question: str,
    corpus: str,
    history: Sequence[dict[str, str]] = (),
    model: str | None = None,
    top_k: int = 5,
) -> str:
    library = open_library(corpus, top_k)
    if model:
        return by_model(library, question, history, model)
    return by_extraction(library, question, history)


def by_extraction(library: Library, question: str, history: Sequence[dict[str, str]]) -> str:
    """Search for the question; if no hit covers enough of it, add the turn before and retry."""
    earlier = [turn["content"] for turn in history if turn["role"] == "user"][-1:]
    for query in [question, *(f"{question} {turn}" for turn in earlier)]:
        asked = set(words(query))
        hits = library.search(query, library.likeliest_source(query))
        for hit in hits:
            text = hit.text or ""
            if len(asked) > 1 and len(asked.intersection(words(text))) >= 0.7 * len(asked):
                parts = dict.fromkeys(re.split(r"(?<=[.!?])\s+|\n+", text))
                sentences = [part for part in parts if len(part.split()) > 5]
                best = sorted(sentences, key=lambda s: -len(asked.intersection(words(s))))[:3]
                if best:
                    return "\n".join(f"{s} [{hit.id}]" for s in sentences if s in best)
    wl.escalate("no hit covers the question")
    return NO_ANSWER


def by_model(library: Library, question: str, history: Sequence[dict[str, str]], model: str) -> str:
    from openai import OpenAI

    parameters = {
        "type": "object",
        "properties": {
            "query": {"type": "string"},
            "source": {"type": "string", "enum": list(library.sources)},
        },
        "required": ["query", "source"],
    }
    tool: Any = {"type": "function", "function": {"name": "search", "parameters": parameters}}
    rules = (
        "Search, then answer from the results alone. End each sentence with the id of its "
        f"document in square brackets. If the results hold no answer, say: {NO_ANSWER}"
    )
    messages: list[Any] = [{"role": "system", "content": rules}, *history]
    messages.append({"role": "user", "content": question})
    with OpenAI() as client:
        for _ in range(MOST_SEARCHES + 1):
            reply = client.chat.completions.create(model=model, messages=messages, tools=[tool])
            if used := reply.usage:
                wl.usage(
                    model=model,
                    input_tokens=used.prompt_tokens,
                    output_tokens=used.completion_tokens,
                )
            message = reply.choices[0].message
            calls = [call for call in message.tool_calls or () if call.type == "function"]
            if not calls:
                return message.content or NO_ANSWER
            messages.append(message)
            for call in calls:
                try:
                    hits = library.search(**json.loads(call.function.arguments))
                    result = "\n\n".join(f"[{hit.id}] {hit.text}" for hit in hits)
                except (KeyError, TypeError, ValueError) as error:
                    result = f"The search failed: {error!r}"
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    wl.escalate("out of searches")
    return NO_ANSWER
