"""Made-up traffic: one search for five passages, and an answer of three sentences.

No two traces share a passage or an answer, and hardly any a sentence, so no cache of texts helps.
"""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from whichlayer_collector._store import Store

_THINGS = ("payout", "refund", "chargeback", "transfer", "invoice", "deposit", "reversal")
_PLACES = ("Norway", "Chile", "Kenya", "Japan", "Canada", "Poland", "Vietnam", "Portugal")
_NAMES = [
    start + end
    for start in ("Ash", "Brad", "Clay", "Hal", "Mor", "Stan", "Wes")
    for end in ("by", "don", "ford", "ley", "ton", "wick")
]
_PASSAGE = (
    "On plan P-{plan} a {thing} costs ${fee:.2f}.",
    "It is paid by {bank} after {days} working days.",
    "Merchants in {place} may move up to ${limit:,} a month.",
    "Larger amounts are held for review, under rule R-{rule}.",
    "The manager, {manager}, writes to the merchant within {hours} hours.",
)
_REWORDED = (
    (
        "Each {thing} will cost you ${fee:.2f} if you are on plan P-{plan}.",
        "The cost of a {thing} under the P-{plan} plan is ${fee:.2f}.",
        "Based on the documents, plan P-{plan} charges ${fee:.2f} for a {thing}.",
    ),
    (
        "You can expect {bank} to pay it once {days} working days have passed.",
        "{bank} typically pays it out after {days} business days.",
        "It takes {days} working days to be paid, through {bank}.",
    ),
    (
        "Note that merchants based in {place} can move at most ${limit:,} each month.",
        "In {place}, a merchant is allowed to move up to ${limit:,} per month.",
        "If you are a merchant in {place}, you can move as much as ${limit:,} a month.",
    ),
)
_START_NS = 1_700_000_000 * 10**9


@dataclass(frozen=True)
class Sample:
    case: int
    question: str
    passages: dict[str, str]
    answer: str
    """The first passage's opening sentences, word for word."""
    reworded: str
    """The same facts, as a model would put them."""
    reference: str


def question(case: int) -> str:
    return f"What does a {_THINGS[case % len(_THINGS)]} cost on plan P-{case}, and when is it paid?"


def samples(count: int, cases: int) -> Iterator[Sample]:
    """One in ten misses the passage that it needs, and one in ten invents a figure."""
    draw = random.Random(0)
    for number in range(count):
        case = number % cases
        plans = [case + shift * cases for shift in range(5)]
        if draw.random() < 0.1:
            plans[0] += 5 * cases
        facts = [_facts(plan, _THINGS[case % len(_THINGS)], draw) for plan in plans]
        said = facts[0] | ({"days": draw.randint(100, 999)} if draw.random() < 0.1 else {})
        yield Sample(
            case,
            question(case),
            passages={f"plan-{each['plan']}": _written(_PASSAGE, each) for each in facts},
            answer=_written(_PASSAGE[:3], said),
            reworded=_written([draw.choice(wordings) for wordings in _REWORDED], said),
            reference=_written(_PASSAGE[:2], facts[0]),
        )


def _facts(plan: int, thing: str, draw: random.Random) -> dict[str, object]:
    return {
        "plan": plan,
        "thing": thing,
        "fee": draw.randint(100, 9999) / 100,
        "days": draw.randint(2, 60),
        "bank": f"{draw.choice(_NAMES)} {draw.choice(_NAMES)}",
        "place": draw.choice(_PLACES),
        "limit": draw.randint(1000, 99_999),
        "rule": draw.randint(1, 99_999),
        "manager": f"{draw.choice(_NAMES)} {draw.choice(_NAMES)}",
        "hours": draw.randint(2, 96),
    }


def _written(sentences: Sequence[str], facts: dict[str, object]) -> str:
    return " ".join(sentences).format_map(facts)


def write_cases(file: Path, cases: int) -> None:
    rows = (
        {
            "id": f"c{n}",
            "question": question(n),
            "relevant_docs": [f"plan-{n}"],
            "must_include": [f"P-{n}"],
        }
        for n in range(cases)
    )
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def fill(url: str, count: int, cases: int) -> None:
    numbered = enumerate(samples(count, cases))
    with Store.open(url) as store:
        while batch := list(islice(numbered, 1000)):
            store.add_requests([_request(batch)])


def _request(batch: list[tuple[int, Sample]]) -> ExportTraceServiceRequest:
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for number, sample in batch:
        search = {"input.value": sample.question}
        for rank, (name, text) in enumerate(sample.passages.items()):
            search[f"retrieval.documents.{rank}.document.id"] = name
            search[f"retrieval.documents.{rank}.document.content"] = text
        agent = {"input.value": sample.question, "output.value": sample.answer}
        for at, (kind, attributes) in enumerate([("AGENT", agent), ("RETRIEVER", search)], 1):
            span = spans.add(
                trace_id=blake2b(str(number).encode(), digest_size=16).digest(),
                span_id=at.to_bytes(8),
                parent_span_id=b"" if at == 1 else (1).to_bytes(8),
                name=kind.lower(),
                start_time_unix_nano=_START_NS + number * 10**9 + at * 10**6,
                end_time_unix_nano=_START_NS + number * 10**9 + (900 - at) * 10**6,
            )
            for key, value in {"openinference.span.kind": kind, **attributes}.items():
                span.attributes.add(key=key).value.string_value = value
    return request
