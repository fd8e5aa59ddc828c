"""Short ways to write traces and cases in tests."""

from dataclasses import replace

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators import Case
from whichlayer_evaluators._model import RelevantDoc
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings


def documents(hits):
    return tuple(hit if isinstance(hit, Document) else Document(hit, "") for hit in hits)


def search(query, *hits, source="docs", **fields):
    fields = {"documents": documents(hits), "arguments": {"query": query}, **fields}
    return Step(kind=StepKind.RETRIEVAL, name="search", source=source, query=query, **fields)


def tool(name, arguments=None, *hits, **fields):
    fields = {"documents": documents(hits), "source": name, **fields}
    return Step(kind=StepKind.TOOL, name=name, arguments=arguments or {}, **fields)


def route(*chosen):
    return Step(kind=StepKind.ROUTE, name="route", chosen=chosen)


def rewrite(*queries):
    return Step(kind=StepKind.REWRITE, name="rewrite", rewrites=queries)


def rerank(*hits):
    return Step(kind=StepKind.RERANK, name="rerank", documents=documents(hits))


def trace(*steps, answer="An answer.", **fields):
    """The steps run one after another, unless they have times of their own."""
    timed = tuple(
        step if step.end_ns else replace(step, span_id=str(i), start_ns=10 * i, end_ns=10 * i + 5)
        for i, step in enumerate(steps, 1)
    )
    return Trace(answer=answer, steps=timed, **fields)


def case(question="What is the fee?", *, needs=(), **fields):
    grades = needs if isinstance(needs, dict) else dict.fromkeys(needs, 1)
    relevant = [RelevantDoc(ids=ids.split(" or "), grade=grade) for ids, grade in grades.items()]
    labelled = {"should_escalate": False} if needs or fields else {}
    return Case(id="c", question=question, relevant_docs=relevant, **{**labelled, **fields})


def outcome(a_trace, a_case, *checks, **settings):
    return Scorer(Settings(**settings), checks).score(a_trace, a_case)


def result(name, a_trace, a_case, **settings):
    return outcome(a_trace, a_case, **settings).checks[name]
