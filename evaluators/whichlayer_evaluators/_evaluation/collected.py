"""Scoring traces that an agent made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from whichlayer._attributes import TAGS
from whichlayer_collector._dialects import MOST_TURNS, TOO_MANY_TURNS, assemble
from whichlayer_collector._span import Span
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._evaluation.cluster import Cluster, in_shares, spread
from whichlayer_evaluators._evaluation.estimate import Estimate, Planned, estimate
from whichlayer_evaluators._evaluation.grouping import Place, Sighting, conversations
from whichlayer_evaluators._evaluation.matching import Matcher, Unmatched
from whichlayer_evaluators._evaluation.shares import score_in_shares
from whichlayer_evaluators._evaluation.starting import choose_name, create_run
from whichlayer_evaluators._evaluation.writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._model import Case, InputError, KeptTurn, counted, shortened
from whichlayer_evaluators._runs import (
    Details,
    Run,
    current_commit,
    doubted,
    given_grades,
    trace_of_turns,
)
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MATCHED_AT_ONCE = 200


_Turns = tuple[Place, ...]


def score_traces(
    trace_ids: Iterable[str],
    golden: GoldenSet,
    settings: Settings,
    store: "Store",
    *,
    name: str | None,
    source: str,
    leave_out_runs: bool = False,
    on_start: OnStart | None = None,
    on_trial: OnTrial | None = None,
    cluster: Cluster | None = None,
) -> Run:
    """Score these stored traces. A case's conversations are its trials, the earliest first."""
    named = choose_name(name, Path(source).name.partition(".")[0].strip("-") or "traces")
    scorer = Scorer(settings, grades=given_grades(store, settings, golden.cases))
    found, unmatched, searching = _matched(
        trace_ids, golden, settings, store, source, leave_out_runs, cluster
    )
    details = Details(
        kind="traces",
        target=source,
        searching_agents=tuple(sorted(searching)),
        unmatched_traces=dict(unmatched.most_common()),
        commit=current_commit(Path.cwd()),
        golden_set=golden.fingerprint,
        golden_file=golden.file,
        cases=len(golden.cases),
        planned_trials=sum(len(found[case.id]) or 1 for case in golden.cases),
        layers=tuple(scorer.layers.items()),
        settings=settings,
        settings_folder=settings.root.resolve(),
        target_folder=Path.cwd(),
    )
    run = create_run(store, named, details, golden.cases, scorer)
    if on_start is not None:
        on_start(run)
    # A case with no trace still has a trial.
    planned = (
        (case, number, each)
        for case in golden.cases
        for number, each in enumerate(sorted(found[case.id]) or (None,))
    )
    return score_in_shares(run, scorer, _score_share, planned, on_trial, cluster).finish()


def _score_share(
    run: Run, share: Sequence[tuple[Case, int, _Turns | None]], writer: RunWriter
) -> None:
    """Traces are read a second time, so that only a share of them is ever in memory."""
    hints = run._details.settings.hints
    single = run._store.spans_of({t[0].trace_id for _, _, t in share if t and len(t) == 1})
    for case, number, places in share:
        turns = _kept(places or ())
        if not turns or len(turns) > MOST_TURNS:
            writer.add_missing(
                case, number, TOO_MANY_TURNS if turns else "no trace matches this case"
            )
        elif trace := trace_of_turns(run._store, turns, case, hints, None if turns[1:] else single):
            writer.add(case, number, trace, later_turns=turns[1:])
        else:
            writer.add_missing(case, number, "its spans are no longer in the store")


def _kept(places: _Turns) -> list[KeptTurn]:
    return [KeptTurn(trace_id=place.trace_id, span_id=place.span_id) for place in places]


def estimate_traces(
    trace_ids: Iterable[str],
    golden: GoldenSet,
    settings: Settings,
    store: "Store",
    *,
    source: str,
    leave_out_runs: bool = False,
) -> Estimate:
    found, _, searching = _matched(trace_ids, golden, settings, store, source, leave_out_runs)
    planned: Iterable[Planned] = (
        (case, doubted(trace, case, searching), {})
        for case in golden.cases
        for places in found[case.id]
        if len(places) <= MOST_TURNS
        and (trace := trace_of_turns(store, _kept(places), case, settings.hints)) is not None
    )
    return estimate(planned, settings)


def _matched(
    trace_ids: Iterable[str],
    golden: GoldenSet,
    settings: Settings,
    store: "Store",
    source: str,
    leave_out_runs: bool,
    cluster: Cluster | None = None,
) -> tuple[defaultdict[str, list[_Turns]], Counter[str], set[str]]:
    """Each case's conversations, why other traces match none, and the agents seen to search."""
    job = partial(_matching, golden.cases, settings, leave_out_runs)
    shares = spread(job, in_shares(trace_ids, _MATCHED_AT_ONCE), store, cluster)
    found: defaultdict[str, list[_Turns]] = defaultdict(list)
    unmatched: Counter[str] = Counter()
    stray_question = None
    searching: set[str] = set()
    for each in conversations(chain.from_iterable(shares), {c.id: c for c in golden.cases}):
        if isinstance(each.match, Unmatched):
            unmatched[each.match.value] += len(each.turns)
            stray_question = stray_question or each.turns[0].question
        else:
            searching.update(t.searching for t in each.turns if t.searching is not None)
            found[each.match].append(tuple(turn.place for turn in each.turns))
    if not found:
        raise InputError(f"{source}: {_why_none(unmatched, stray_question)}")
    return found, unmatched, searching


def _matching(
    cases: Sequence[Case], settings: Settings, leave_out_runs: bool, store: "Store"
) -> Callable[[Sequence[str]], list[Sighting]]:
    hints = settings.hints
    matcher = Matcher(cases, settings.traces.case_key)

    def sightings(spans: Sequence[Span]) -> Iterator[Sighting]:
        is_ours = any(TAGS in span.attributes for span in spans)
        for trace in assemble(spans, hints):
            from_a_run = leave_out_runs and is_ours and {"case", "trial"} <= trace.tags.keys()
            ids = matcher.ids_on(trace, spans)
            match = Unmatched.FROM_A_RUN if from_a_run else matcher.match(trace, ids)
            yield Sighting.of(trace, next(iter(ids), None), match)

    def match_share(trace_ids: Sequence[str]) -> list[Sighting]:
        spans = store.spans_of(trace_ids)
        return [each for id in trace_ids for each in sightings(spans.get(id, []))]

    return match_share


def _why_none(unmatched: Counter[str], question: str | None) -> str:
    if not unmatched:
        return "there are no traces to score, or none that the filters let through."
    reasons = ", ".join(f"{count:,} {why}" for why, count in unmatched.most_common())
    example = f" One asks '{shortened(question, 80)}'." if question else ""
    return (
        f"of {counted(unmatched.total(), 'trace')}, none matches a case: {reasons}.{example}"
        " Give each trace a case_id attribute, or ask the questions as the golden set words them."
    )
