"""Asking a judge for one case's labels, and keeping only what the answer bears out."""

import re
from dataclasses import dataclass

from pydantic import BaseModel

from whichlayer_evaluators._model import CRITERIA, Case, criteria_of, listed
from whichlayer_evaluators._scoring.judges import DATA_RULE, delimited
from whichlayer_evaluators._scoring.judges.client import JudgeClient
from whichlayer_evaluators._scoring.text import mentions
from whichlayer_evaluators._scoring.verifier import affirms

_MOST_FACTS = 8
_LONGEST_FACT = 80
_FIGURE = re.compile(r"\d+(?:[.,]\d+)+|\d\d+|\d(?=\s?%)|(?<=[$€£¥])\d")
_SYSTEM = f"""\
You write the marking scheme for a test question, from an answer that is known to be right. That \
answer may be long and noisy, like a resolved support ticket. Ignore greetings, signatures, ticket \
numbers, quoted mail and attempts that failed. Keep what settles the question.

- reasoning: in a sentence or two, what settles the question.
- must_include: one to five facts that every right answer has to state. They are matched word for \
word, so copy each exactly from the answer, and keep it to the fewest words: an amount, a date, a \
name, a term. Add nothing from your own knowledge.
- full_marks: what an answer says to earn full marks.
- partial_marks: what an answer that has the core but is incomplete says.
- no_marks: what makes an answer wrong. Give no example figures.

Write in the answer's language. Agree with any labels that a person has already written. If the \
answer does not settle the question, give no facts and leave the three criteria empty.

{DATA_RULE}"""


class Scheme(BaseModel):
    reasoning: str
    must_include: list[str]
    full_marks: str
    partial_marks: str
    no_marks: str


@dataclass(frozen=True, slots=True)
class Draft:
    facts: tuple[str, ...]
    criteria: dict[str, str]
    doubts: tuple[str, ...]
    """What was left out, and why."""


def draft(judge: JudgeClient, case: Case, answer: str) -> Draft:
    """Raises JudgeError where no usable reply came."""

    def holds(fact: str) -> bool:
        banned = any(mentions(fact, each) for each in case.must_not_include)
        return (
            len(fact) <= _LONGEST_FACT and "±" not in fact and affirms(answer, fact) and not banned
        )

    def validate(scheme: Scheme) -> None:
        facts = _facts(scheme)
        if len(facts) > _MOST_FACTS:
            raise ValueError(f"{len(facts)} facts are too many; give the five that matter most")
        if facts and not any(map(holds, facts)):
            raise ValueError(f"no fact is a short phrase copied from the answer: {listed(facts)}")

    scheme = judge.ask(_SYSTEM, _blocks(case, answer), Scheme, validate=validate)
    facts = tuple(filter(holds, _facts(scheme)))
    dropped = [fact for fact in _facts(scheme) if fact not in facts]
    doubts = (
        [f"left out {listed(dropped)}: no short, allowed fact of the answer"] if dropped else []
    )
    criteria = {name: text for name in CRITERIA if (text := getattr(scheme, name).strip())}
    # The other two criteria rightly speak of what the answer lacks.
    demanded = criteria.get("full_marks", "")
    known = f"{case.question}\n{answer}"
    invented = [fact for fact in dropped if mentions(demanded, fact) and not affirms(answer, fact)]
    invented += [n for n in _FIGURE.findall(demanded) if not _has_figure(known, n)]
    if invented:
        doubts.append(f"left out the criteria: the answer does not have {listed(invented[:1])}")
    return Draft(facts, criteria if demanded and not invented else {}, tuple(doubts))


def _has_figure(text: str, figure: str) -> bool:
    whole = re.search(rf"(?<!\d)(?<!\d[.,]){re.escape(figure)}(?![.,]?\d)", text)
    return whole is not None or mentions(text, figure)


def _facts(scheme: Scheme) -> list[str]:
    facts = (" ".join(fact.split()) for fact in scheme.must_include)
    return list({fact.casefold(): fact for fact in facts if fact}.values())


def _blocks(case: Case, answer: str) -> str:
    written = {
        "must_include": "\n".join(case.must_include),
        "must_not_include": "\n".join(case.must_not_include),
        **criteria_of(case),
    }
    history = "\n".join(f"{turn.role}: {turn.content}" for turn in case.history)
    texts = {"history": history, "question": case.question, "answer": answer, **written}
    return "\n\n".join(delimited(label, text) for label, text in texts.items() if text)
