"""Scoring traces that an agent made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from whichlayer._attributes import TAGS
from whichlayer_collector._dialects import assemble
from whichlayer_collector._span import Span
from whichlayer_evaluators._cases import Case, GoldenSet
from whichlayer_evaluators._cluster import Cluster, in_shares, spread
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._runs._details import Details
from whichlayer_evaluators._runs._git import current_commit
from whichlayer_evaluators._runs._making._estimate import Estimate, Planned, estimate
from whichlayer_evaluators._runs._making._matching import Matcher, Unmatched
from whichlayer_evaluators._runs._making._shares import score_in_shares
from whichlayer_evaluators._runs._making._starting import choose_name, create_run
from whichlayer_evaluators._runs._making._writer import OnStart, OnTrial, RunWriter
from whichlayer_evaluators._runs._run import Run
from whichlayer_evaluators._runs._traces import as_asked, doubted, find_trace, trace_among
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._wording import counted, shortened

if TYPE_CHECKING:
    from whichlayer_collector._store import Store

_MATCHED_AT_ONCE = 200


class _Found(NamedTuple):
    start_ns: int
    trace_id: str
    span_id: str


class _Match(NamedTuple):
    case: str
    found: _Found
    searching: tuple[str, ...]
    """The agent's name, if the trace shows it searching."""


class _Stray(NamedTuple):
    why: str
    question: str | None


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
    """Score these stored traces. A case's traces are its trials, the earliest first."""
    name = choose_name(store, name, Path(source).name.partition(".")[0].strip("-") or "traces")
    scorer = Scorer(settings)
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
        cases=len(golden.cases),
        planned_trials=sum(len(found[case.id]) or 1 for case in golden.cases),
        layers=tuple(scorer.layers.items()),
        settings=settings,
        settings_folder=settings.root.resolve(),
        target_folder=Path.cwd(),
    )
    run = create_run(store, name, details, golden.cases, scorer)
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
    run: Run, share: Sequence[tuple[Case, int, _Found | None]], writer: RunWriter
) -> None:
    """Traces are read a second time, so that only a share of them is ever in memory."""
    hints = run._details.settings.hints
    spans = run._store.spans_of({found.trace_id for _, _, found in share if found})
    for case, number, found in share:
        if found is None:
            writer.add_missing(case, number, "no trace matches this case")
        elif trace := trace_among(spans.get(found.trace_id, []), found.span_id, hints):
            writer.add(case, number, as_asked(trace, case))
        else:
            writer.add_missing(case, number, "its spans are no longer in the store")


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
        (case, doubted(as_asked(trace, case), case, searching), {})
        for case in golden.cases
        for _, trace_id, span_id in found[case.id]
        if (trace := find_trace(store, trace_id, span_id, settings.hints)) is not None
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
) -> tuple[defaultdict[str, list[_Found]], Counter[str], set[str]]:
    """Each case's traces, why the others match none, and the agents that are seen to search."""
    job = partial(_matching, golden.cases, settings, leave_out_runs)
    found: defaultdict[str, list[_Found]] = defaultdict(list)
    unmatched: Counter[str] = Counter()
    stray_question = None
    searching: set[str] = set()
    for matches in spread(job, in_shares(trace_ids, _MATCHED_AT_ONCE), store, cluster):
        for match in matches:
            if isinstance(match, _Stray):
                unmatched[match.why] += 1
                stray_question = stray_question or match.question
            else:
                searching.update(match.searching)
                found[match.case].append(match.found)
    if not found:
        raise InputError(f"{source}: {_why_none(unmatched, stray_question)}")
    return found, unmatched, searching


def _matching(
    cases: Sequence[Case], settings: Settings, leave_out_runs: bool, store: "Store"
) -> Callable[[Sequence[str]], list[_Match | _Stray]]:
    hints = settings.hints
    matcher = Matcher(cases, settings.traces.case_key)

    def matches(trace_id: str, spans: Sequence[Span]) -> Iterator[_Match | _Stray]:
        is_ours = any(TAGS in span.attributes for span in spans)
        for trace in assemble(spans, hints):
            from_a_run = leave_out_runs and is_ours and {"case", "trial"} <= trace.tags.keys()
            match = Unmatched.FROM_A_RUN if from_a_run else matcher.match(trace, spans)
            if isinstance(match, Unmatched):
                yield _Stray(match.value, trace.question)
            else:
                found = _Found(trace.start_ns, trace_id, trace.span_id)
                yield _Match(match.id, found, (trace.name,) if trace.lookups else ())

    def match_share(trace_ids: Sequence[str]) -> list[_Match | _Stray]:
        spans = store.spans_of(trace_ids)
        return [match for id in trace_ids for match in matches(id, spans.get(id, []))]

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
