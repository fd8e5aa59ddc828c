"""Checks in which a panel grades the answer as a whole."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, Status, criteria_of, in_scope
from whichlayer_evaluators._scoring.checks.correctness import Correctness
from whichlayer_evaluators._scoring.checks.escalation import Escalation
from whichlayer_evaluators._scoring.checks.visibility import evidence_lost, spans_lost
from whichlayer_evaluators._scoring.judges import (
    LetterGrade,
    Panel,
    PanelError,
    PassOrFail,
    Prompt,
    RubricGrade,
    answer_block,
    delimited,
    grade_answer,
    label_blocks,
    question_blocks,
)
from whichlayer_evaluators._scoring.verifier import evidence_of, unanswered
from whichlayer_evaluators._settings import Rubric

# A panel's mean passes where it is nearer the top grade than the next. A tie fails.
_PASSES_OVER = {LetterGrade: 0.75, RubricGrade: 0.75, PassOrFail: 0.5}


@dataclass(frozen=True)
class JudgedCorrectness:
    """The answer earns an A by the marking criteria, or else against the reference.

    Required and forbidden facts are matched exactly first. A judge can only lower their result.
    With `only_unsure`, a pass or a failure against the reference stands with no call.
    """

    exact: Correctness
    panel: Panel
    by_criteria: Prompt
    by_reference: Prompt
    only_unsure: bool = False
    name: ClassVar[str] = "correctness"
    layer: ClassVar[Layer] = Layer.GENERATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        has_criteria = bool(criteria_of(case))
        if not (has_criteria or case.expected_answer):
            return self.exact(trace, case)
        if self.only_unsure and not has_criteria:
            offline = self.exact(trace, case)
            if offline.score is not None:
                return offline
        facts = self.exact.by_facts(trace, case)
        if facts is not None and not facts.score:
            return facts
        if not (any(map(str.strip, trace.replies)) or trace.fields):
            return Result.failed(0, "the answer is empty")
        prompt = self.by_criteria if has_criteria else self.by_reference
        judged = _graded(self.panel, prompt, LetterGrade, trace, case, label_blocks(case))
        if facts is None:
            return judged
        if judged.score is None:
            return replace(facts, reason=f"{facts.reason} (no grade came: {judged.reason})")
        if judged.score < (facts.score or 0):
            return replace(judged, reason=f"{facts.reason}; {judged.reason}")
        return replace(
            judged,
            status=Status.FAIL,
            score=facts.score,
            reason=facts.reason,
            evidence=facts.evidence,
            decided_by=None,
        )


@dataclass(frozen=True)
class JudgedEscalation:
    """As `Escalation`, but on an unanswerable case a panel passes or fails the answer's words."""

    panel: Panel
    prompt: Prompt
    name: ClassVar[str] = "escalation"
    layer: ClassVar[Layer] = Layer.ESCALATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        has_words = not unanswered(trace) and (trace.answer or "").strip()
        if not case.should_escalate or trace.escalated is False or not has_words:
            return Escalation()(trace, case)
        blocks = list(label_blocks(case))
        if trace.escalated:
            blocks.append("It is on record that the assistant handed this question to a person.")
        result = _graded(self.panel, self.prompt, PassOrFail, trace, case, blocks)
        return replace(result, score=0.0) if result.status is Status.FAIL else result


@dataclass(frozen=True)
class RubricCheck:
    """The answer fully meets a user's rubric. Grades 2, 1 and 0 score 1, 0.5 and 0."""

    rubric: Rubric
    panel: Panel
    prompt: Prompt

    @property
    def name(self) -> str:
        return self.rubric.name

    @property
    def layer(self) -> Layer:
        return self.rubric.layer

    def __call__(self, trace: Trace, case: Case) -> Result:
        if not in_scope(case, self.rubric.scenario):
            return Result.skipped(f"the rubric is for the scenario '{self.rubric.scenario}'")
        if not self.panel.judges:
            return Result.skipped("only a judge can apply a rubric", needs="a judge")
        if result := unanswered(trace):
            return result
        blocks = []
        if "evidence" in self.rubric.show:
            if lost := evidence_lost(trace):
                return lost
            blocks += [delimited("document", doc.text or "") for doc in evidence_of(trace)]
        if "steps" in self.rubric.show:
            if lost := spans_lost(trace):
                return lost
            calls = (f"{s.name}({s.query or dict(s.arguments or {})})" for s in trace.lookups)
            blocks.append(delimited("searches_and_tool_calls", "\n".join(calls)))
        if "expected_answer" in self.rubric.show:
            blocks += [delimited("expected_answer", text) for text in case.expected_answer]
        return _graded(self.panel, self.prompt, RubricGrade, trace, case, blocks)


def _graded(
    panel: Panel,
    prompt: Prompt,
    reply: type[LetterGrade | PassOrFail | RubricGrade],
    trace: Trace,
    case: Case,
    blocks: Iterable[str],
) -> Result:
    parts = [*question_blocks(trace, case), *blocks, answer_block(trace)]
    try:
        vote = grade_answer(panel, prompt, parts, reply)
    except PanelError as error:
        return panel.signed(error.result(), prompt, trace)
    passed = vote.score > _PASSES_OVER[reply]
    grades = ", ".join(opinion.grade for opinion in vote.opinions)
    reason = f"graded {grades}: {vote.reason(passed=passed)}"
    result = Result(Status.PASS if passed else Status.FAIL, vote.score, reason)
    return panel.signed(result, prompt, trace, [vote])
