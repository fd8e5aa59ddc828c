"""Facts of one trial that `explain` and its page share: its endpoint's reply, and its replays."""

from collections.abc import Iterator

from whichlayer_app._reports.outline.blocks import Fact, Phrase
from whichlayer_app._reports.wording.numbers import duration
from whichlayer_evaluators import Layer
from whichlayer_evaluators._model import Experiment, Trial, counted, listed, shortened
from whichlayer_evaluators._runs import Story
from whichlayer_evaluators._scoring.checks import search_queries

_MOST_RESULTS = 50
_CONFIRMED = {
    True: Phrase("yes", "good", "bold"),
    False: Phrase("no", "bad", "bold"),
    None: Phrase("not tested", "warn", "bold"),
}


def exchange_facts(trial: Trial) -> Iterator[Fact]:
    if (exchange := trial.exchange) is None:
        return
    status = "no reply" if exchange.status is None else f"HTTP {exchange.status}"
    facts = [f"{status} in {duration(exchange.seconds)}"]
    if exchange.requests > 1:
        facts.append(f"the last of {exchange.requests} requests")
    if exchange.api_version:
        facts.append(f"API version {shortened(exchange.api_version)}")
    if exchange.result_count is not None:
        facts.append(counted(exchange.result_count, "result"))
        scored = len(trial.recorded.documents or ()) if trial.recorded else 0
        if scored < exchange.result_count:
            facts.append(f"scored on the top {scored}")
    yield "Endpoint", ", ".join(facts)
    if exchange.synthesis_model:
        how = ", ".join([exchange.synthesis_model, *exchange.synthesis_adjustments])
        yield "Synthesis", exchange.problem or f"answered by {how}"
    for rank, result in enumerate(exchange.results[:_MOST_RESULTS], 1):
        known = filter(None, [result.title, result.url, result.date])
        if line := "  ".join(shortened(each, 300) for each in known):
            yield "Results", f"{rank:>2}. {line}"
    if later := exchange.results[_MOST_RESULTS:]:
        yield "Results", Phrase(f"    and {len(later):,} more", "muted")


def replay_facts(story: Story) -> Iterator[Fact]:
    trial = story.trial
    if (proof := trial.proof) is None:
        return
    for experiment in proof.experiments:
        yield from _experiment(experiment, story)
    yield "Confirmed", (_CONFIRMED[trial.confirmed], f": {shortened(proof.reason, 600)}")
    if trial.cause != proof.suspected:
        yield "Confirmed", f"{trial.cause} replaces {proof.suspected}, the trace's guess"
    if proof.remains not in (None, trial.cause):
        yield "Confirmed", f"with all the evidence, {proof.remains} still fails"
    if trial.also_confirmed:
        yield "Confirmed", f"also at fault: {', '.join(trial.also_confirmed)}"


def _experiment(made: Experiment, story: Story) -> Iterator[Fact]:
    tally = f"{made.cures:,} of {counted(made.replays, 'replay')}"
    if not made.corrected:
        yield "Control", f"nothing corrected: {tally} passed"
        return
    yield "Replay", Phrase(f"{' and '.join(made.corrected)} corrected: {tally} cured", style="bold")
    if story.trace is not None and Layer.ROUTING in made.corrected:
        yield "Replay", f"  sources before: {', '.join(sorted(story.trace.sources))}"
        yield "Replay", f"  sources after:  {', '.join(made.sources)}"
    if story.trace is not None and Layer.REWRITE in made.corrected:
        yield "Replay", f"  query before: {_quoted(search_queries(story.trace))}"
        yield "Replay", f"  query after:  {_quoted(list(made.queries))}"
    if made.gained:
        arrived = "came back" if Layer.CONTEXT not in made.corrected else "reached the model"
        yield "Replay", Phrase(f"  {arrived}: {listed(made.gained)}", "good")
    if made.answer is not None and (made.gained or made.cures):
        yield "Replay", f"  answer ({made.bucket}): {shortened(made.answer, 600)}"


def _quoted(queries: list[str]) -> str:
    return ", ".join(f'"{shortened(query, 300)}"' for query in queries[:3]) or "none"
