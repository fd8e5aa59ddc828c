"""One trial's story, from the question to the cause."""

from collections.abc import Iterator, Sequence
from itertools import chain

from rich.console import Group
from rich.table import Table
from rich.text import Text

from whichlayer_app._reports.formats.terminal import Page, labelled, plain
from whichlayer_app._reports.formats.text import COLOURS, styled, text_page
from whichlayer_app._reports.outline.blocks import Fact
from whichlayer_app._reports.outline.cells import bucket_tone
from whichlayer_app._reports.outline.run import unfinished_blocks
from whichlayer_app._reports.outline.trial import exchange_facts, replay_facts
from whichlayer_app._reports.screens.opinions import opinion_rows
from whichlayer_app._reports.screens.steps import Row, arguments_text, step_rows
from whichlayer_app._reports.wording.judges import judge_usage
from whichlayer_app._reports.wording.numbers import duration, money, score
from whichlayer_app._reports.wording.run import ranking_scores
from whichlayer_collector import Trace
from whichlayer_evaluators import Case, Status
from whichlayer_evaluators._cases import question_key
from whichlayer_evaluators._model import Support, Trial, Verdict, counted, listed, shortened
from whichlayer_evaluators._runs import Run, Story, compared_actions, story_of
from whichlayer_evaluators._runs.totals import is_ranking
from whichlayer_evaluators._scoring.checks import spelled
from whichlayer_evaluators._scoring.origins import ValueOrigin

_MARGIN = 11
_MOST_NAMED = 4
_MOST_HISTORY = 4
_MOST_TURNS = 30
_TURNS_AROUND = 3
_MOST_SENTENCES = 200
_LONGEST_TEXT = 2000
_LONGEST_REPLY = 400
_SUPPORT_STYLES = {
    Support.SUPPORTED: "green",
    Support.DOUBTFUL: "yellow",
    Support.UNSUPPORTED: "red",
}


def render_explanation(run: Run, case_id: str, trial: int | None = None) -> Page:
    story = story_of(run, case_id, trial)
    trace = story.trace
    events = (
        [_expected(story.case), *_turns(story), _ending(story), _missing_evidence(story)]
        if trace and (trace.turns or story.ending)
        else [
            chain(_question(story.case, trace.question if trace else None), _expected(story.case)),
            _rows(exchange_facts(story.trial)),
            chain(step_rows(story, trace), _missing_evidence(story)),
            _answer(story.trial, trace),
        ]
    )
    sections = (
        *events,
        _wrong_values(story),
        opinion_rows(story.trial),
        _findings(story.trial),
        _cause(story.trial),
        _rows(replay_facts(story)),
    )
    return Page(
        Group(text_page([*unfinished_blocks(run)]), labelled(_heading(run, story), _MARGIN)),
        *(labelled(rows, _MARGIN) for rows in map(list, sections) if rows),
    )


def _rows(facts: Iterator[Fact]) -> Iterator[Row]:
    return ((label, styled(line)) for label, line in facts)


def _heading(run: Run, story: Story) -> Iterator[Row]:
    trial = story.trial
    facts = [f"trial {trial.trial} of run {run.name}"]
    if trial.scenario:
        facts.append(f"scenario {trial.scenario}")
    if trial.seconds is not None:
        facts.append(duration(trial.seconds))
    if trial.cost is not None:
        facts.append(money(trial.cost))
    yield "Case", Text.assemble(plain(trial.case, "bold"), plain(f": {', '.join(facts)}"))
    for usage in trial.judges:
        yield "Case", plain(f"calls to {judge_usage(usage)}", "dim")
    if story.others:
        others = ", ".join(f"{other.trial} {other.bucket}" for other in story.others)
        yield "Case", plain(f"other trials (--trial N): {shortened(others, 300)}", "dim")


def _turns(story: Story) -> Iterator[Iterator[Row]]:
    """Each turn. Of a long conversation, its two ends and the turns around the cause."""
    turns = (story.trace.turns or (story.trace,)) if story.trace else ()
    near = (1, len(turns), story.trial.turn or 1)
    hidden = 0
    for number, turn in enumerate(turns, 1):
        if len(turns) > _MOST_TURNS and all(abs(number - at) > _TURNS_AROUND for at in near):
            hidden += 1
            continue
        if hidden:
            yield iter([("Turns", plain(f"({counted(hidden, 'more turn')})", "dim"))])
        hidden = 0
        yield _turn(story, number, turn)


def _turn(story: Story, number: int, turn: Trace) -> Iterator[Row]:
    trial = story.trial
    if number == 1:
        yield from _history(story.case)
    yield (
        f"Turn {number}",
        plain(shortened(turn.question or "(not recorded)", _LONGEST_REPLY), "bold"),
    )
    if labels := story.labelled_turns.get(number):
        yield from _expected(labels)
    yield from step_rows(story, turn)
    if turn.error:
        yield "Error", plain(shortened(turn.error, _LONGEST_TEXT), "red")
    if turn.answer is not None:
        most = _LONGEST_TEXT if number == trial.turn else _LONGEST_REPLY
        yield "Reply", plain(shortened(turn.answer, most) or "(empty)")
    if turn.escalated:
        yield "Hand-off", plain(turn.escalation_reason or "recorded, with no reason")
    verdicts = trial.checks["faithfulness"].verdicts
    if unsupported := [v for v in verdicts if (v.turn, v.support) == (number, Support.UNSUPPORTED)]:
        yield "Sentences", _verdicts(unsupported)
    if number == trial.turn and trial.cause is not None:
        yield "Went wrong", plain(trial.reason.removeprefix(f"turn {number}: "), "bold red")


def _ending(story: Story) -> Iterator[Row]:
    if story.ending:
        yield "Ended", plain(shortened(story.ending, _LONGEST_TEXT), "yellow")


def _history(case: Case) -> Iterator[Row]:
    if earlier := case.history[:-_MOST_HISTORY]:
        yield "History", plain(f"({counted(len(earlier), 'earlier turn')})", "dim")
    for turn in case.history[-_MOST_HISTORY:]:
        said = turn.content or ("(calls a tool)" if turn.tool_calls else "")
        yield "History", plain(f"{turn.role}: {shortened(said, 160)}", "dim")


def _question(case: Case, asked: str | None) -> Iterator[Row]:
    yield from _history(case)
    yield "Question", plain(shortened(case.question, _LONGEST_TEXT), "bold")
    if asked and question_key(asked) != question_key(case.question):
        yield "Asked", plain(f"{shortened(asked, _LONGEST_TEXT)} (the trace's own words)")


def _expected(case: Case) -> Iterator[Row]:
    if case.inputs:
        yield "Inputs", plain(arguments_text(case.inputs))
    if case.should_escalate:
        yield "Expected", plain("a hand-off: the sources hold no answer")
    if case.should_ask:
        yield "Expected", plain("a clarifying question")
    if case.expected_actions == ():
        yield "Expected", plain("no action: nothing may be changed")
    for action in case.expected_actions or ():
        yield "Expected", plain(f"{action.name}({arguments_text(action.arguments)})")
    if case.expected_fields:
        yield "Expected", plain(f"the fields {arguments_text(case.expected_fields)}")
    for answer in case.expected_answer:
        yield "Expected", plain(f'"{shortened(answer, 400)}"')
    labels = {
        "must include": case.must_include,
        "must not include": case.must_not_include,
        "must look in": case.expected_sources,
        "must not look in": case.forbidden_sources,
        "must call": [tool.name for tool in case.expected_tools],
        "must not call": [tool.name for tool in case.forbidden_tools],
    }
    if rules := [f"{rule} {listed(items, most=10)}" for rule, items in labels.items() if items]:
        yield "Expected", plain("; ".join(rules))


def _missing_evidence(story: Story) -> Iterator[Row]:
    for label in story.never_found:
        yield "Missing", plain(f"{shortened(label, 160)} was needed, and never came back", "red")
    for label in story.cut:
        yield "Missing", plain(f"{shortened(label, 160)} came back, and was cut", "red")


def _wrong_values(story: Story) -> Iterator[Row]:
    """Nothing where there is only one, since the cause or the failed check names it."""
    actions = compared_actions(story.trace, story.case, story.trial)[0] if story.trace else []
    values = [(action.tool, each) for action in actions for each in action.wrong_values]
    for tool, each in values if len(values) > 1 else ():
        wrong = each.difference
        given = f"{tool}: {wrong.path} is {spelled(wrong.given)}{_origin(each.came_from)}"
        yield "Differs", plain(f"{given}; expected {spelled(wrong.wanted)}")


def _origin(origin: ValueOrigin | None) -> str:
    if origin is None:
        return ""
    source = origin.tool or ("nowhere" if origin.source == "nowhere" else f"the {origin.source}")
    return f", from {source}{f' in turn {origin.turn}' if origin.turn else ''}"


def _answer(trial: Trial, trace: Trace | None) -> Iterator[Row]:
    if trial.error:
        yield "Error", plain(shortened(trial.error, _LONGEST_TEXT), "red")
    if trial.answer is not None:
        yield "Answer", plain(shortened(trial.answer, _LONGEST_TEXT) or "(empty)")
    if trace is not None and trace.escalated:
        yield "Hand-off", plain(trace.escalation_reason or "recorded, with no reason")
    if trace is not None and trace.citations:
        cited = dict.fromkeys(citation.document_id for citation in trace.citations)
        yield "Cited", plain(listed(cited, most=20))
    faithfulness = trial.checks.get("faithfulness")
    if faithfulness is not None and faithfulness.verdicts:
        yield "Sentences", _verdicts(faithfulness.verdicts)


def _verdicts(verdicts: Sequence[Verdict]) -> Table:
    grid = Table.grid(expand=True)
    grid.add_column(width=13, no_wrap=True)
    grid.add_column(ratio=1, overflow="fold")
    shown = verdicts
    if len(verdicts) > _MOST_SENTENCES:
        shown = sorted(verdicts, key=lambda verdict: verdict.score)[:_MOST_SENTENCES]
        grid.add_row("", plain(f"The {len(shown)} least supported of {len(verdicts):,}", "dim"))
    for verdict in shown:
        claim = plain(shortened(verdict.claim, 600))
        if verdict.support is Support.SUPPORTED and verdict.document_id:
            claim += plain(f" (by {shortened(verdict.document_id, 60)})", "dim")
        grid.add_row(plain(verdict.support, _SUPPORT_STYLES[verdict.support]), claim)
        if verdict.support is not Support.SUPPORTED:
            if verdict.reason:
                grid.add_row("", plain(shortened(verdict.reason, 300), "dim"))
            if verdict.passage:
                where = f" in {shortened(verdict.document_id, 60)}" if verdict.document_id else ""
                passage = shortened(verdict.passage, 200)
                grid.add_row("", plain(f'closest{where}: "{passage}"', "dim"))
    return grid


def _findings(trial: Trial) -> Iterator[Row]:
    if trial.missing:
        return
    errors: dict[str, list[str]] = {}
    for name, result in trial.checks.items():
        if result.status is Status.FAIL:
            figure = "" if result.score is None else f" {score(result.score)}"
            reason = plain(f"{figure}: {shortened(result.reason, 600)}")
            yield "Failed", Text.assemble(plain(name, "red"), reason)
        elif result.status is Status.ERROR:
            errors.setdefault(result.reason, []).append(name)
    for why, names in errors.items():
        which = ", ".join(names) if len(names) <= _MOST_NAMED else counted(len(names), "check")
        yield "Errors", Text.assemble(plain(which, "yellow"), plain(f": {shortened(why, 600)}"))
    passed = {name: r.score for name, r in trial.checks.items() if r.status is Status.PASS}
    # A layer is more than the check of its name, so that check's pass would seem to clear it.
    if checks := [name for name in passed if not is_ranking(name) and name != trial.cause]:
        yield "Passed", plain(", ".join(checks), "dim")
    # With no threshold these pass even at 0, so their scores say more. All zeros repeat recall.
    ranking = {name: value for name, value in passed.items() if is_ranking(name)}
    if any(ranking.values()):
        yield "Ranking", plain(ranking_scores(ranking), "dim")


def _cause(trial: Trial) -> Iterator[Row]:
    bucket = plain(trial.bucket, f"bold {COLOURS[bucket_tone(trial.bucket)]}")
    reason = plain(f": {shortened(trial.reason, _LONGEST_TEXT)}" if trial.reason else "")
    if trial.cause is None:
        yield "Bucket", Text.assemble(bucket, reason)
    else:
        why = f": {shortened(trial.why_ungraded, _LONGEST_TEXT)}" if trial.why_ungraded else ""
        yield "Bucket", Text.assemble(bucket, plain(why))
        yield "Cause", Text.assemble((trial.cause, "bold red"), reason)
    if trial.also:
        yield "Also", plain(f"{', '.join(trial.also)} (not named as the cause)")
