"""What replays proved, in words: for a run, and for one trial."""

from collections.abc import Iterator

from rich.text import Text

from whichlayer_app._reports.number_formats import percent
from whichlayer_app._reports.terminal import plain
from whichlayer_evaluators import Layer
from whichlayer_evaluators._model import Experiment, counted, listed, shortened
from whichlayer_evaluators._runs import Story
from whichlayer_evaluators._runs.totals import Summary
from whichlayer_evaluators._scoring.checks import search_queries


def worths(summary: Summary) -> Iterator[str]:
    """A sentence for each fix that was measured, in the order of the causes."""
    if any(total.worth for total in summary.causes) and not summary.causes[0].worth:
        yield f"not measured for {summary.causes[0].cause}, since no correction of it cured a trial"
    for total in summary.causes:
        if (worth := total.worth) is None:
            continue
        layer = f"the {total.cause}"
        said = f"correcting {layer} alone cures {worth.cures:,} of "
        said += counted(worth.failures, "failure")
        if worth.untried:
            said += f" ({worth.untried:,} not replayed)"
        if worth.cures and worth.corrected_pass_rate is not None:
            among = " among the graded" if summary.rates["pass_rate"].is_wide else ""
            said += f": pass rate{among} {percent(worth.pass_rate)} to "
            said += percent(worth.corrected_pass_rate)
        if worth.with_others:
            said += f"; {worth.with_others:,} more with a second layer corrected"
        yield said


def proof_rows(story: Story) -> Iterator[tuple[str, Text]]:
    trial = story.trial
    if (proof := trial.proof) is None:
        return
    for experiment in proof.experiments:
        yield from _experiment(experiment, story)
    verdict = {True: ("yes", "green"), False: ("no", "red"), None: ("not tested", "yellow")}
    word, colour = verdict[trial.confirmed]
    reason = plain(f": {shortened(proof.reason, 600)}")
    yield "Confirmed", Text.assemble(plain(word, f"bold {colour}"), reason)
    if trial.cause != proof.suspected:
        yield "Confirmed", plain(f"{trial.cause} replaces {proof.suspected}, the trace's guess")
    if proof.remains not in (None, trial.cause):
        yield "Confirmed", plain(f"with all the evidence, {proof.remains} still fails")
    if trial.also_confirmed:
        yield "Confirmed", plain(f"also at fault: {', '.join(trial.also_confirmed)}")


def _experiment(made: Experiment, story: Story) -> Iterator[tuple[str, Text]]:
    tally = f"{made.cures:,} of {counted(made.replays, 'replay')}"
    if not made.corrected:
        yield "Control", plain(f"nothing corrected: {tally} passed")
        return
    yield "Replay", plain(f"{' and '.join(made.corrected)} corrected: {tally} cured", "bold")
    if story.trace is not None and Layer.ROUTING in made.corrected:
        yield "Replay", plain(f"  sources before: {', '.join(sorted(story.trace.sources))}")
        yield "Replay", plain(f"  sources after:  {', '.join(made.sources)}")
    if story.trace is not None and Layer.REWRITE in made.corrected:
        yield "Replay", plain(f"  query before: {_quoted(search_queries(story.trace))}")
        yield "Replay", plain(f"  query after:  {_quoted(list(made.queries))}")
    if made.gained:
        arrived = "came back" if Layer.CONTEXT not in made.corrected else "reached the model"
        yield "Replay", plain(f"  {arrived}: {listed(made.gained)}", "green")
    if made.answer is not None and (made.gained or made.cures):
        yield "Replay", plain(f"  answer ({made.bucket}): {shortened(made.answer, 600)}")


def _quoted(queries: list[str]) -> str:
    return ", ".join(f'"{shortened(query, 300)}"' for query in queries[:3]) or "none"
