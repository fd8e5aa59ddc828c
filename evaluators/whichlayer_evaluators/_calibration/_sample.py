"""A sample for people to label, with nothing in it that shows what a machine said."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from whichlayer import Document
from whichlayer_collector import Trace
from whichlayer_evaluators._calibration._joining import LONGEST_TEXT
from whichlayer_evaluators._calibration._label_files import known_check
from whichlayer_evaluators._calibration._records import Item
from whichlayer_evaluators._calibration._scales import scale_of
from whichlayer_evaluators._calibration._threshold import worst_novelty
from whichlayer_evaluators._calibration._verdicts import graded, result_names
from whichlayer_evaluators._cases import Case
from whichlayer_evaluators._checks import graded_results
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._result import Result, Support
from whichlayer_evaluators._runs import Run, Trial, story_of
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._verifier import evidence_of

_NEAR_THRESHOLD = 0.5
_TOP_RESULTS = 10


@dataclass(frozen=True, slots=True)
class Sample:
    check: str
    rows: tuple[dict[str, object], ...]
    population: int
    hint: str
    """What to write as a label."""


class Drawn(NamedTuple):
    check: str
    items: tuple[Item, ...]
    population: int


def draw_sample(run: Run, size: int, *, check: str | None = None, seed: int = 0) -> Sample:
    check, chosen, population = draw_items(run, size, check=check, seed=seed)
    hint = scale_of(check, run._details.settings).hint
    rows = [_row(run, item, check, hint) for item in chosen]
    used = dict.fromkeys(name for row in rows for name, value in row.items() if value != "")
    kept = [{name: row[name] for name in row if name in used} for row in rows]
    return Sample(check, tuple(kept), population, hint)


def draw_items(run: Run, size: int, *, check: str | None = None, seed: int = 0) -> Drawn:
    """Evenly from the clear and the close calls at each grade, and from as many cases as may be."""
    totals = run.summary.checks
    if check == "relevance" and check not in totals:
        raise InputError(f"run '{run.name}' has no relevance. Score it again with a judge.")
    usual = (name for name in ("correctness", "faithfulness") if totals[name].scored)
    check = known_check(check, list(totals)) if check else next(usual, "correctness")
    strata: defaultdict[tuple[int, bool], list[Item]] = defaultdict(list)
    for trial in run.trials():
        for item, stratum in _candidates(run, trial, check):
            strata[stratum].append(item)
    if not strata:
        total = totals[check]
        why = total.first_error.reason if total.first_error else total.needs
        remedy = f" ({why})" if total.first_error else f": it needs {why}" if why else ""
        raise InputError(f"run '{run.name}' has no verdict of {check} to label{remedy}.")
    chance = random.Random(seed)
    queues = [strata[stratum] for stratum in sorted(strata)]
    for queue in queues:
        chance.shuffle(queue)
        queue[:] = _new_cases_first(queue)
    chance.shuffle(queues)
    chosen = [item for turn in zip_longest(*queues) for item in turn if item][:size]
    # Taken in turns, the rows' order would give their verdicts away.
    chance.shuffle(chosen)
    return Drawn(check, tuple(chosen), sum(map(len, queues)))


def _new_cases_first(items: list[Item]) -> list[Item]:
    seen: Counter[str] = Counter()

    def repeats(item: Item) -> int:
        seen[item.case] += 1
        return seen[item.case]

    return sorted(items, key=repeats)


def _candidates(run: Run, trial: Trial, check: str) -> Iterator[tuple[Item, tuple[int, bool]]]:
    settings = run._details.settings
    verdicts = list(graded(trial, check, settings))
    for verdict in verdicts:
        if verdict.decides:
            split = any(v.item == verdict.item and v.grade != verdict.grade for v in verdicts)
            close = check != "relevance" and _is_close(trial.checks[check], settings)
            yield verdict.item, (verdict.grade, split or close)


def _is_close(result: Result, settings: Settings) -> bool:
    return (
        any(opinion.spread for opinion in result.opinions)
        or any(verdict.support is Support.DOUBTFUL for verdict in result.verdicts)
        or 0 <= worst_novelty(result) - settings.verifier.threshold <= _NEAR_THRESHOLD
    )


def named_results(trace: Trace | None, trial: Trial) -> dict[str, Document]:
    ranked = graded_results(trace, trial.checks["relevance"])[:_TOP_RESULTS] if trace else []
    names = result_names({rank: document.id for rank, (document, _) in enumerate(ranked, 1)})
    return {names[rank]: document for rank, (document, _) in enumerate(ranked, 1)}


def _row(run: Run, item: Item, check: str, hint: str) -> dict[str, object]:
    story = story_of(run, item.case, item.trial)
    case, trace = story.case, story.trace
    rubric = next((each for each in run._details.settings.rubrics if each.name == check), None)
    shows_evidence = check in ("faithfulness", "citations") or bool(rubric and rubric.show)
    if trace is None and (shows_evidence or item.document):
        raise InputError(f"the spans of case '{case.id}' are no longer in the store. Run it again.")
    texts = {
        "history": "\n".join(f"{turn.role}: {turn.content}" for turn in case.history),
        "question": case.question,
    }
    if item.document is not None:
        document = named_results(trace, story.trial).get(item.document)
        texts |= {"document": item.document, "text": (document and document.text) or ""}
    else:
        texts["answer"] = story.trial.answer or ""
        texts["evidence"] = _evidence(trace) if trace and shows_evidence else ""
        if rubric or not shows_evidence:
            texts["expected"] = expected_of(case, check, run._details.settings)
    return {
        "case": item.case,
        "trial": item.trial,
        "check": check,
        **{name: _cut(text) for name, text in texts.items()},
        "scale": hint,
        **dict.fromkeys(("label", "reviewer", "note")),
    }


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]} [cut here]"


def _evidence(trace: Trace) -> str:
    documents = "\n\n".join(
        f"[{document.id or document.source or place}] {document.text}"
        for place, document in enumerate(evidence_of(trace), 1)
    )
    cited = (f"Cited [{c.document_id}] for: {c.claim or 'the answer'}" for c in trace.citations)
    return "\n\n".join([*cited, documents])


def expected_of(case: Case, check: str, settings: Settings) -> str:
    """What a person holds the answer to: the check's rubric, or else the case's labels."""
    if rubric := next((each for each in settings.rubrics if each.name == check), None):
        grades = {2: rubric.fully_meets, 1: rubric.partly_meets, 0: rubric.does_not_meet}
        meanings = (f"{grade}: {meaning}" for grade, meaning in grades.items() if meaning)
        return "\n".join([rubric.criteria, *meanings])
    parts = {
        "Reference": " OR ".join(case.expected_answer),
        "Must say": "; ".join(case.must_include),
        "Must not say": "; ".join(case.must_not_include),
        "Correct": case.full_marks,
        "Partial": case.partial_marks,
        "Wrong": case.no_marks,
        "Should hand off": "yes" if case.should_escalate else "",
    }
    return "\n".join(f"{name}: {text}" for name, text in parts.items() if text)
