"""The sheet that people label, with nothing in it that shows what a machine said."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from whichlayer import Document
from whichlayer_collector import Step, Trace
from whichlayer_evaluators._curation.calibration.joining import LONGEST_TEXT
from whichlayer_evaluators._curation.calibration.sample import draw_items
from whichlayer_evaluators._curation.calibration.shown_evidence import shown_evidence
from whichlayer_evaluators._model import Case, InputError, counted, shortened
from whichlayer_evaluators._runs import Item, Run, result_names, story_of
from whichlayer_evaluators._scoring.checks import MOST_GRADED, ranked_results
from whichlayer_evaluators._scoring.grades import scale_of
from whichlayer_evaluators._settings import Settings

_MOST_LABELS = 200


@dataclass(frozen=True, slots=True)
class LabelSheet:
    check: str
    rows: tuple[dict[str, object], ...]
    population: int
    hint: str
    """What to write as a label."""


def draw_sample(run: Run, size: int, *, check: str | None = None, seed: int = 0) -> LabelSheet:
    check, chosen, population = draw_items(run, size, check=check, seed=seed)
    hint = scale_of(check, run._details.settings).hint
    rows = [sheet_row(run, item, check, hint) for item in chosen]
    used = dict.fromkeys(name for row in rows for name, value in row.items() if value != "")
    kept = [{name: row[name] for name in row if name in used} for row in rows]
    return LabelSheet(check, tuple(kept), population, hint)


def named_results(trace: Trace | None) -> dict[str, Document]:
    if trace is None:
        return {}
    ranked = ranked_results(trace)[: None if trace.turns else MOST_GRADED]
    names = result_names({rank: document.id for rank, document in enumerate(ranked, 1)})
    return {names[rank]: document for rank, document in enumerate(ranked, 1)}


def sheet_row(run: Run, item: Item, check: str, hint: str) -> dict[str, object]:
    story = story_of(run, item.case, item.trial)
    case, trace = story.case, story.trace
    rubric = run._details.settings.rubric(check)
    shows_evidence = check in ("faithfulness", "citations") or bool(rubric and rubric.show)
    if trace is None and (shows_evidence or item.document or story.trial.turns > 1):
        raise InputError(f"the spans of case '{case.id}' are no longer in the store. Run it again.")
    texts = {
        "history": "\n".join(f"{turn.role}: {turn.content}" for turn in case.history),
        "question": case.question,
        "conversation": _conversation(trace, users_only=bool(item.document)) if trace else "",
    }
    if texts["conversation"] and item.document is None:
        hint = f"{hint} (for all the replies of the conversation; answer is only the last)"
    if item.document is not None:
        document = named_results(trace).get(item.document)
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


def _conversation(trace: Trace, *, users_only: bool) -> str:
    """Empty for a single question."""
    lines = []
    for number, turn in enumerate(trace.turns, 1):
        lines.append(f"Turn {number}, user: {turn.question or ''}")
        if not users_only:
            lines += map(_call, turn.lookups)
            lines += [f"Error: {turn.error}"] if turn.error else []
            lines.append(f"Reply: {turn.answer or ''}\n")
    return "\n".join(lines).rstrip()


def _call(step: Step) -> str:
    asked = shortened(step.query or _as_json(dict(step.arguments or {})), 500)
    failure = f" failed: {shortened(step.error, 300)}" if step.error else ""
    return f"Call: {step.name} {asked}{failure}"


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _evidence(trace: Trace) -> str:
    documents = "\n\n".join(
        f"[{document.id or document.source or place}] {document.text}"
        for place, document in enumerate(shown_evidence(trace), 1)
    )
    cited = (f"Cited [{c.document_id}] for: {c.claim or 'the answer'}" for c in trace.citations)
    return "\n\n".join([*cited, documents])


def expected_of(case: Case, check: str, settings: Settings) -> str:
    """What a person holds the answer to: the check's rubric, or else the case's labels."""
    if rubric := settings.rubric(check):
        return rubric.wording
    lines = list(_labels(case))
    for number, follow_up in enumerate(case.follow_ups, 2):
        lines += (f"In turn {number}: {label}" for label in _labels(follow_up))
    if more := lines[_MOST_LABELS:]:
        lines[_MOST_LABELS:] = [f"And {counted(len(more), 'more label')}"]
    return "\n".join(lines)


def _labels(case: Case) -> Iterator[str]:
    """Those of the replies. Actions have their own check, so a label here must not weigh them."""
    parts = {
        "Reference": " OR ".join(case.expected_answer),
        "Must say": "; ".join(case.must_include),
        "Must not say": "; ".join(case.must_not_include),
        "Fields": _as_json(case.expected_fields) if case.expected_fields else "",
        "Correct": case.full_marks,
        "Partial": case.partial_marks,
        "Wrong": case.no_marks,
        "Should hand off": "yes" if case.should_escalate else "",
        "Should ask a clarifying question": "yes" if case.should_ask else "",
    }
    return (f"{name}: {text}" for name, text in parts.items() if text)
