"""One failed trial under test: its corrections, its replays so far, and what comes of them."""

from dataclasses import replace
from functools import cached_property

from whichlayer import Document
from whichlayer_evaluators._agents.replay import Correction, Part, Replay, ReplayRequest
from whichlayer_evaluators._evaluation.confirming.calls import skipped_reads, wrong_calls
from whichlayer_evaluators._evaluation.confirming.decision import (
    Conclusion,
    Obstacle,
    Stack,
    Wanted,
    best,
    decide,
)
from whichlayer_evaluators._evaluation.confirming.observations import Observation, as_asked, read
from whichlayer_evaluators._evaluation.confirming.texts import Texts
from whichlayer_evaluators._model import Bucket, Experiment, Layer, Proof, Trial, listed
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._scoring.checks import dropped, needed_evidence, titles_of, words_of
from whichlayer_evaluators._scoring.conversations import as_graded, in_turn, turn_view
from whichlayer_evaluators._scoring.diagnosis import Findings, at_turn, diagnose
from whichlayer_evaluators._scoring.judges.client import metered

_NO_PLACE = (
    "no retriever or read-only tool could take the documents; one that never returned any needs"
    " a return annotation, such as list[wl.Document]"
)
_NO_LIKENESS = (
    "no document could be added in the form that {} returns; hits that are dicts, dataclasses,"
    " named tuples, pydantic models or wl.Document can be built, a plain class cannot"
)
_PARTS: dict[Layer, tuple[Part, str]] = {
    Layer.ROUTING: ("sources", "no @wl.router or `source` argument took the expected sources"),
    Layer.REWRITE: ("query", "no rewriter or search took the corrected query"),
    Layer.RETRIEVAL: ("documents", _NO_PLACE),
    Layer.TOOL: ("documents", _NO_PLACE),
    Layer.CONTEXT: ("keep", "the evidence is cut outside any @wl.reranker"),
}
_IN_A_LOOP: dict[Layer, tuple[Part, str]] = {
    Layer.ROUTING: (
        "reads",
        "the agent has no `history` parameter to take a skipped read's result",
    ),
    Layer.TOOL: ("arguments", "the replay did not make the same wrong call of a tool"),
}


class FailedTrial:
    def __init__(self, trial: Trial, found: Findings, texts: Texts) -> None:
        self._trial, self._found, self._texts = trial, found, texts
        self._turn = diagnose(found).turn if found.trace.turns else None
        self._there = at_turn(found, self._turn)
        self._case = self._there.case
        self._needs = needed_evidence(self._case, found.id_key)
        self._reading = read(found, self._turn)
        self._wrong_calls, self._reads = wrong_calls(self._there), skipped_reads(self._there)
        self._parts = _PARTS | {
            layer: part
            for layer, part in _IN_A_LOOP.items()
            if (self._wrong_calls if layer is Layer.TOOL else self._reads)
        }
        self._replays: dict[Stack, list[Observation] | Obstacle] = {}
        self._stack: Stack = ()
        self._made = 0
        self._cost = 0.0

    def next_step(self) -> ReplayRequest | Conclusion:
        while isinstance(step := decide(self._reading, self._replays), Wanted):
            self._stack = step.stack
            if step.stack and (obstacle := self._obstacle(step.stack[-1])):
                self._replays[step.stack] = obstacle
            elif step.stack:
                return ReplayRequest(self._found.case, self._trial, self._correction(step.stack))
            else:
                # A corrected query is searched afresh, so the control must be too. Otherwise a
                # search that failed once would look like a bad query.
                live = Layer.REWRITE in self._reading.suspects
                return ReplayRequest(self._found.case, self._trial, live=live)
        return step

    def record(self, replay: Replay, scorer: Scorer) -> None:
        """Take in the replay that `next_step` asked for."""
        stack, trace = self._stack, replay.trace
        self._made += 1
        self._cost += replay.other_cost
        if unread := replay.shortfall.unread:
            self._replays[stack] = Obstacle("no correction", unread)
            return
        if trace is None:
            self._replays[stack] = Obstacle("not replayable", replay.refusal or "")
            return
        with metered() as used:
            results = scorer.score(trace, self._found.case).checks
        self._cost += (trace.cost or 0) + sum(usage.cost or 0 for usage in used)
        graded = as_graded(trace, self._found.case)
        found = replace(self._found, trace=graded, results=results, layers=scorer.layers)
        reading = read(found, self._turn, self._found)
        if stack and self._parts[stack[-1]][0] not in replay.applied:
            # What came of this replay is not the correction's doing.
            part, why = self._parts[stack[-1]]
            if part == "documents" and replay.shortfall.unbuilt:
                why = _NO_LIKENESS.format(listed(sorted(replay.shortfall.unbuilt)))
            self._replays[stack] = Obstacle("no correction", why)
        elif isinstance(made := self._replays.setdefault(stack, []), list):
            made.append(replace(reading, doubt=self._doubt(replay, reading)))

    def _doubt(self, replay: Replay, reading: Observation) -> str | None:
        if "reads" in replay.applied and reading.bucket is Bucket.CRASHED:
            return f"the agent crashes on a tool's result in its history: {reading.reason}"
        if reading.cured or "documents" not in replay.applied:
            return None
        before, made_up = self._reading, sorted(replay.shortfall.made_up)
        blanks = f"{listed(made_up)} had to be made up" if made_up else ""
        if reading.bucket is Bucket.CRASHED and reading.reason != before.reason:
            crash = f"the agent crashes only with the documents added: {reading.reason}"
            return f"{crash} (their {blanks})" if blanks else crash
        unproved = "it still fails with the documents added, which proves nothing"
        if blanks:
            return f"{unproved}: their {blanks}; a --corpus row can supply such fields"
        # A new answer shows that the agent did not drop them for their score.
        taken = reading.bucket is not Bucket.MISSED and reading.answer != before.answer
        if replay.shortfall.scored and not taken and Layer.CONTEXT not in reading.suspects:
            return f"{unproved}: their score had to be made up, and the agent may have dropped them"
        return None

    def stopped(self, reason: str) -> Conclusion:
        return Conclusion(self._reading.cause or "unknown", None, reason, gap="cap")

    def concluded(self, verdict: Conclusion) -> Trial:
        """The trial with its proof. Its checks and bucket stay as they were."""
        suspected = diagnose(self._found)
        proof = Proof(
            suspected=suspected.cause or "unknown",
            reason=verdict.reason,
            cure=verdict.cure,
            remains=verdict.remains,
            gap=verdict.gap,
            replays=self._made,
            cost=self._cost,
            experiments=tuple(
                self._experiment(stack, made)
                for stack, made in self._replays.items()
                if isinstance(made, list)
            ),
        )
        checks = (name for name in self._found.layers if name != "actions")
        failed = (self._found.layers[name] for name in checks if self._found.failed(name))
        also = {*suspected.also, *failed, *verdict.others, verdict.remains} - {verdict.cause}
        return replace(
            self._trial,
            cause=verdict.cause,
            reason=suspected.reason
            if verdict.cause == suspected.cause
            else in_turn(self._turn, self._why(verdict)),
            step=suspected.step if verdict.cause == suspected.cause else None,
            patterns=suspected.patterns if verdict.cause == suspected.cause else (),
            also=tuple(layer for layer in Layer if layer in also),
            confirmed=verdict.confirmed,
            also_confirmed=verdict.others,
            proof=proof,
        )

    def _why(self, verdict: Conclusion) -> str:
        """The reason for a cause that the trace did not give."""
        missed = self._found.failed("recall", "reference_coverage", "relevance")
        lost = missed.reason if missed else "the required facts never came back"
        if verdict.cause is Layer.REWRITE and self._reading.queries:
            queries = listed(self._reading.queries, most=2)
            return f"{lost} for {queries}, and the question as asked does better"
        if verdict.cause is Layer.RETRIEVAL and (lead := self._reading.lead):
            return f"{lost}, even for {listed([lead.name])}"
        if verdict.cause is Layer.RETRIEVAL:
            return f"{lost}, even for the question as asked"
        return verdict.reason

    def _experiment(self, stack: Stack, made: list[Observation]) -> Experiment:
        shown = best(made)
        gained = (shown.found - self._reading.found) | (shown.given - self._reading.given)
        labels = [need.label for need in self._needs] or self._case.must_include
        return Experiment(
            corrected=stack,
            replays=len(made),
            cures=sum(one.cured for one in made),
            bucket=shown.bucket,
            reason=shown.reason,
            answer=shown.answer,
            sources=shown.sources,
            queries=shown.queries,
            gained=tuple(label for label in labels if label in gained),
        )

    def _obstacle(self, layer: Layer) -> Obstacle | None:
        """What is known to stand in the way without a replay."""
        if self._parts[layer][0] == "sources":
            if not self._case.expected_sources:
                return Obstacle("no correction", "the case has no expected_sources to route to")
        elif self._parts[layer][0] == "documents":
            if not self._needs:
                return Obstacle("no correction", "the case has no relevant_docs to add")
            if unknown := self._documents[1]:
                where = "is in no corpus and no stored trace; --corpus FILE supplies it"
                return Obstacle("no text", f"the text of {listed(unknown)} {where}")
        return None

    @cached_property
    def _documents(self) -> tuple[list[Document], list[str]]:
        return self._texts.needed(self._case)

    def _correction(self, stack: Stack) -> Correction:
        parts = {self._parts[layer][0] for layer in stack}
        trace, asked = self._there.trace, self._case
        if trace.turns and self._turn:
            _, asked = turn_view(trace, asked, self._turn, None)
        lead = self._reading.lead
        # Where the labels are the whole conversation's, any turn may bring the evidence.
        is_local = not trace.turns or parts & {"query", "reads"}
        return Correction(
            sources=self._case.expected_sources if "sources" in parts else None,
            query=(lead.name if lead else as_asked(asked)) if "query" in parts else None,
            replaces=self._is_astray,
            documents=tuple(self._documents[0]) if "documents" in parts else (),
            keep=self._is_needed if "keep" in parts else None,
            arguments=self._wrong_calls if "arguments" in parts else (),
            reads=self._reads if "reads" in parts else (),
            turn=self._turn if is_local else None,
        )

    def _is_astray(self, query: str) -> bool:
        """A query that follows a lead is left alone, or the correction would break that hop."""
        if lead := self._reading.lead:
            return any(words_of(query) == words_of(each) for each in lead.instead)
        asked, words = words_of(self._case.question), words_of(query)
        titles = (title for need in self._needs for title in titles_of(need) if self._needs[1:])
        return not any(t.words <= words and not (t.is_topic or t.words <= asked) for t in titles)

    def _is_needed(self, document: Document) -> bool:
        if self._needs:
            return any(need.met_by(document) for need in self._needs)
        # With no label to go by, nothing may be cut.
        facts = self._case.must_include
        return not facts or len(dropped(facts, [document.text or ""])) < len(facts)
