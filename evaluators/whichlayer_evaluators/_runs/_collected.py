"""Scoring traces that an agent made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from whichlayer._attributes import TAGS
from whichlayer_collector._dialects import assemble
from whichlayer_evaluators._cases import GoldenSet
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._runs._details import Details
from whichlayer_evaluators._runs._estimate import Estimate, Planned, estimate
from whichlayer_evaluators._runs._git import current_commit
from whichlayer_evaluators._runs._matching import Matcher, Unmatched
from whichlayer_evaluators._runs._run import Run
from whichlayer_evaluators._runs._traces import as_asked, doubted, find_trace
from whichlayer_evaluators._runs._writer import OnStart, OnTrial, RunWriter, choose_name, create_run
from whichlayer_evaluators._scoring import Scorer
from whichlayer_evaluators._settings import Settings
from whichlayer_evaluators._wording import counted, shortened

if TYPE_CHECKING:
    from whichlayer_collector._store import Store


class _Found(NamedTuple):
    start_ns: int
    trace_id: str
    span_id: str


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
) -> Run:
    """Score these stored traces. A case's traces are its trials, the earliest first."""
    name = choose_name(store, name, Path(source).name.partition(".")[0].strip("-") or "traces")
    scorer, hints = Scorer(settings), settings.hints
    found, unmatched, searching = _matched(
        trace_ids, golden, settings, store, source, leave_out_runs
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
    with RunWriter(run, scorer, on_trial) as writer:
        for case in golden.cases:
            if not found[case.id]:
                writer.add_missing(case, 0, "no trace matches this case")
            # Read again, so that only one trace is in memory at a time.
            for number, (_, trace_id, span_id) in enumerate(sorted(found[case.id])):
                if (again := find_trace(store, trace_id, span_id, hints)) is None:
                    writer.add_missing(case, number, "its spans are no longer in the store")
                else:
                    writer.add(case, number, as_asked(again, case))
    return writer.finish()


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
) -> tuple[defaultdict[str, list[_Found]], Counter[str], set[str]]:
    """Each case's traces, why the others match none, and the agents that are seen to search."""
    hints = settings.hints
    matcher = Matcher(golden.cases, settings.traces.case_key)
    found: defaultdict[str, list[_Found]] = defaultdict(list)
    unmatched: Counter[str] = Counter()
    stray_question = None
    searching: set[str] = set()
    for trace_id in trace_ids:
        spans = store.spans(trace_id)
        is_ours = any(TAGS in span.attributes for span in spans)
        for trace in assemble(spans, hints):
            from_a_run = leave_out_runs and is_ours and {"case", "trial"} <= trace.tags.keys()
            match = Unmatched.FROM_A_RUN if from_a_run else matcher.match(trace, spans)
            if isinstance(match, Unmatched):
                unmatched[match.value] += 1
                stray_question = stray_question or trace.question
            else:
                searching.update([trace.name] if trace.lookups else [])
                found[match.id].append(_Found(trace.start_ns, trace_id, trace.span_id))
    if not found:
        raise InputError(f"{source}: {_why_none(unmatched, stray_question)}")
    return found, unmatched, searching


def _why_none(unmatched: Counter[str], question: str | None) -> str:
    if not unmatched:
        return "there are no traces to score, or none that the filters let through."
    reasons = ", ".join(f"{count:,} {why}" for why, count in unmatched.most_common())
    example = f" One asks '{shortened(question, 80)}'." if question else ""
    return (
        f"of {counted(unmatched.total(), 'trace')}, none matches a case: {reasons}.{example}"
        " Give each trace a case_id attribute, or ask the questions as the golden set words them."
    )
