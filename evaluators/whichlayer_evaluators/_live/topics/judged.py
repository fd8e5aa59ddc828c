"""Asking a judge which topic a question belongs to."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from whichlayer_collector import Turn
from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.judges import DATA_RULE, delimited
from whichlayer_evaluators._scoring.judges.client import JudgeClient

_EXAMPLES_A_TOPIC = 5
_EXAMPLES_IN_ALL = 100
_EARLIER_TURNS = 4
_SYSTEM = (
    "You sort a user's question into one of the numbered topics. Each topic has a name, and may "
    "have example questions. Go by what the user wants, not by shared words. Earlier turns only "
    "explain what the question refers to. Give the topic's number, or 0 if none of them fits."
    f"\n\n{DATA_RULE}"
)


class Sorted(BaseModel):
    reasoning: str
    topic: int


def ask_for_topic(
    judge: JudgeClient,
    examples: Mapping[str, Sequence[str]],
    question: str,
    history: Sequence[Turn],
) -> str | None:
    """None where the judge finds that no topic fits."""
    names = list(examples)
    each = min(_EXAMPLES_A_TOPIC, _EXAMPLES_IN_ALL // len(names))
    blocks = []
    for number, name in enumerate(names, 1):
        lines = (f"- {shortened(example, 200)}" for example in examples[name][:each])
        text = "\n".join([f"Topic {number}: {shortened(name)}", *lines])
        blocks.append(delimited("topic", text))
    if history:
        turns = (f"{t.role}: {shortened(t.content, 500)}" for t in history[-_EARLIER_TURNS:])
        blocks.append(delimited("earlier_turns", "\n".join(turns)))
    blocks.append(delimited("question", shortened(question, 4000)))

    def validate(reply: Sorted) -> None:
        if not 0 <= reply.topic <= len(names):
            raise ValueError(f"the topic should be a number from 0 to {len(names)}")

    chosen = judge.ask(_SYSTEM, "\n\n".join(blocks), Sorted, validate=validate).topic
    return names[chosen - 1] if chosen else None
