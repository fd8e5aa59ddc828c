"""Several judges, each asked once or more, made into one vote."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Opinion, Result, listed, shortened
from whichlayer_evaluators._scoring.judges.client import JudgeClient, JudgeError
from whichlayer_evaluators._scoring.judges.prompts import Prompt

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_LONGEST_RAW_REPLY = 10_000
_RELEASE = re.compile(r"(?:[-@](?:\d{4}-\d\d-\d\d|\d{8}|\d{4})|[-:]latest|\.gguf)$")


@dataclass(frozen=True, slots=True)
class Mark:
    """One reply's grade for one item."""

    grade: str
    score: float
    reasoning: str
    quotes: tuple[tuple[int, str], ...] = ()
    """Each with the index of the document that it was found in."""


@dataclass(frozen=True, slots=True)
class Vote:
    """The panel on one item: an opinion from each judge, and the mark behind it."""

    opinions: tuple[Opinion, ...]
    marks: tuple[Mark, ...]

    @property
    def score(self) -> float:
        total = math.fsum(opinion.weight * opinion.score for opinion in self.opinions)
        return round(total / math.fsum(opinion.weight for opinion in self.opinions), 9)

    @property
    def split(self) -> bool:
        return len({opinion.grade for opinion in self.opinions}) > 1

    def reason(self, *, passed: bool) -> str:
        """The reasoning of the judge who most agrees with the outcome."""
        sign = 1 if passed else -1
        return max(self.opinions, key=lambda o: (sign * o.score, o.weight)).reasoning


class PanelError(Exception):
    """A judge gave no usable reply. The others alone are not the panel that was asked for."""

    def __init__(self, faults: Sequence[tuple[JudgeClient, JudgeError]]) -> None:
        told = (f"{judge.name}: {shortened(str(error), 400)}" for judge, error in faults)
        super().__init__("; ".join(told))
        self._raw = next((error.raw for _, error in faults if error.raw), "")

    def result(self) -> Result:
        raw = self._raw[:_LONGEST_RAW_REPLY].encode(errors="replace").decode()
        return replace(Result.error(str(self)), raw_reply=raw or None)


@dataclass(frozen=True)
class Panel:
    judges: tuple[JudgeClient, ...]
    agent_models: tuple[str, ...] = ()
    """As declared. Those in a trace count too."""

    @property
    def name(self) -> str:
        names = ", ".join(judge.name for judge in self.judges)
        return f"panel ({names})" if self.judges[1:] else f"judge {names}"

    def poll(
        self, prompt: Prompt, user: str, reply: type[M], read: Callable[[M], Sequence[Mark]]
    ) -> list[Vote]:
        """A vote for each item. `read` raises ValueError for a reply that does not line up."""

        def validate(parsed: M) -> None:
            read(parsed)

        by_judge = []
        faults: dict[JudgeClient, JudgeError] = {}
        for judge in self.judges:
            repeats = []
            # Asking on after a fault fills the cache for a second try, and lets a dry run count.
            for repeat in range(judge.repeats):
                try:
                    parsed = judge.ask(prompt.system, user, reply, repeat=repeat, validate=validate)
                    repeats.append(read(parsed))
                except JudgeError as error:
                    faults.setdefault(judge, error)
            by_judge.append([_median(judge, marks) for marks in zip(*repeats, strict=True)])
        if faults:
            raise PanelError(list(faults.items()))
        return [
            Vote(tuple(opinion for opinion, _ in item), tuple(mark for _, mark in item))
            for item in zip(*by_judge, strict=True)
        ]

    def signed(
        self, result: Result, prompt: Prompt, trace: Trace, votes: Sequence[Vote] = ()
    ) -> Result:
        """The result, with who decided it, how, and any reason to doubt them."""
        traced = (step.model for step in trace.steps if step.model)
        models = (judge.model for judge in self.judges)
        return replace(
            result,
            decided_by=self.name,
            opinions=tuple(opinion for vote in votes for opinion in vote.opinions),
            prompt_version=prompt.version,
            disagreement=any(vote.split for vote in votes),
            warning=own_model_warning(models, [*self.agent_models, *traced]),
        )


def about(vote: Vote, claim: str | None, document_id: str | None, rank: int | None = None) -> Vote:
    """The vote, with its opinions saying which claim or result they are on."""
    opinions = (replace(o, claim=claim, document_id=document_id, rank=rank) for o in vote.opinions)
    return replace(vote, opinions=tuple(opinions))


def by_id(items: Iterable[tuple[str, T]], ids: Sequence[str]) -> list[T]:
    """A reply's items in the order of the ids, of which it must have each exactly once."""
    found: dict[str, T] = {}
    for given, item in items:
        if (name := plain_id(given)) in found:
            raise ValueError(f"the id '{shortened(given, 40)}' came twice")
        found[name] = item
    if unknown := [name for name in found if name not in ids]:
        raise ValueError(f"{listed(unknown)} is not among the ids {listed(ids)}")
    if missing := [name for name in ids if name not in found]:
        raise ValueError(f"nothing came for {listed(missing)}")
    return [found[name] for name in ids]


def plain_id(given: str) -> str:
    """An id, also where the judge copied the whole tag, as in "claim-c1-1f0c9e2ab374"."""
    tag = re.fullmatch(r"<?(?:[a-z]+-)?([cdr]\d+)(?:-[0-9a-f]{12})?>?", given.strip().lower())
    return tag[1] if tag else given


def own_model_warning(judges: Iterable[str], agents: Iterable[str]) -> str | None:
    """Models are the same whatever the provider's prefix or the release date."""

    def family(model: str) -> str:
        return _RELEASE.sub("", model.casefold().rpartition("/")[2]).removeprefix("openai:")

    own = set(map(family, agents))
    if same := list(dict.fromkeys(model for model in judges if family(model) in own)):
        return f"The judge {listed(same)} is the agent's own model, and may favour its answers."
    return None


def _median(judge: JudgeClient, marks: Sequence[Mark]) -> tuple[Opinion, Mark]:
    """Of an even number, the lower middle one: a grade that was given, and never a lucky pass."""
    ranked = sorted(marks, key=lambda mark: mark.score)
    middle = ranked[(len(ranked) - 1) // 2]
    opinion = Opinion(
        judge=judge.name,
        grade=middle.grade,
        score=middle.score,
        reasoning=middle.reasoning,
        weight=judge.weight,
        spread=ranked[-1].score - ranked[0].score if marks[1:] else None,
    )
    return opinion, middle
