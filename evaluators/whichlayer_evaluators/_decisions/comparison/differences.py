"""What, other than the agent, could explain a change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from whichlayer_evaluators._decisions.comparison.records import Difference
from whichlayer_evaluators._decisions.comparison.shared import Cases, unshared_checks
from whichlayer_evaluators._decisions.regrading import regrading
from whichlayer_evaluators._model import counted, listed
from whichlayer_evaluators._runs.scores import Scores
from whichlayer_evaluators._runs.totals import many_ungraded

_CHECK_SETTINGS = ("thresholds", "limits", "constraints", "rubrics", "relevance", "id_key")
_JUDGE_SETTINGS = ("model", "weight", "repeats", "temperature")


def differences(runs: Sequence[Scores], common: Collection[str]) -> Iterator[Difference]:
    """The runs are lined up, and `common` holds the cases that every run asked."""
    if other := regrading(runs):
        yield Difference("verifier", other.detail, other.commands)
    for run in runs:
        if not run.finished:
            yield Difference("unfinished", f"'{run.name}' has not made all its trials.")
    yield from _golden_set(runs, common)
    yield from _checks(runs)
    yield from _judges(runs)
    if not other and _vary(runs, lambda run: run.settings.get("verifier")):
        each = (f"'{run.name}' has {_spelled(run.settings.get('verifier'))}" for run in runs)
        yield Difference("verifier", f"{'; '.join(each)}.")
    if _vary(runs, lambda run: run.graded_by_people):
        each = (f"{counted(run.graded_by_people, 'trial')} of '{run.name}'" for run in runs)
        yield Difference("grades", f"People graded {', '.join(each)}.")
    if _vary(runs, lambda run: run.confirmed):
        which = listed(run.name for run in runs if run.confirmed)
        said = (
            f"Causes were tested by replay in {which} alone, which can move blame between layers."
        )
        yield Difference("causes", said)
    if uneven := [run.name for run in runs if _is_uneven(run)]:
        said = "Each case counts once here, so figures may differ from reports."
        yield Difference("trials", f"In {listed(uneven)}, some cases have more than others. {said}")
    texts = defaultdict(set)
    for run in runs:
        for name, fingerprint in run.documents.items():
            texts[name].add(fingerprint)
    if changed := sorted(name for name, seen in texts.items() if len(seen) > 1):
        count = counted(len(changed), "document")
        yield Difference("documents", f"The text of {count} changed: {listed(changed, most=3)}.")
    if _vary(runs, lambda run: run.costs):
        yield Difference("costs", f"Buckets have other costs. Those of '{runs[0].name}' are used.")


def _is_uneven(run: Scores) -> bool:
    import numpy as np

    counts = np.bincount(run.card.case.codes)
    return len(set(counts[counts > 0].tolist())) > 1


def too_many_ungraded(run: Scores) -> Difference | None:
    ungraded = int((~run.card.graded).sum())
    if not many_ungraded(ungraded, len(run.trials)):
        return None
    share = f"{ungraded:,} of {counted(len(run.trials), 'trial')}"
    return Difference("ungraded", f"In '{run.name}', {share} could not be graded.")


def _golden_set(runs: Sequence[Scores], common: Collection[str]) -> Iterator[Difference]:
    left_out = sorted({case for run in runs for case in run.card.case.used()}.difference(common))
    said = []
    if _vary(runs, lambda run: run.golden_set):
        said.append("The runs had different golden sets, so a case's labels may differ too.")
    if left_out:
        said.append(
            f"Left out, as not every run asked the same question: {counted(len(left_out), 'case')}"
            f" ({listed(left_out, most=3)})."
        )
    if said:
        yield Difference("golden set", " ".join(said))


def _checks(runs: Sequence[Scores]) -> Iterator[Difference]:
    unshared = unshared_checks(runs)
    for run in runs:
        scored = {name for name in unshared if name in run.layers and run.values(name)}
        lacking = {name: by[run.name] for name, by in unshared.items() if run.name in by}
        named = [
            f"{name} (on {counted(int(cases.sum()), 'case')})" if name in scored else name
            for name, cases in lacking.items()
            if name not in scored or _failed_on(runs, name, cases)
        ]
        if named:
            yield Difference(
                "checks",
                f"'{run.name}' did not measure {', '.join(named)}. No run is held to"
                f" {'that' if len(named) == 1 else 'those'}, so figures may differ from reports.",
            )
    first = runs[0].settings
    if keys := [k for k in _CHECK_SETTINGS if any(r.settings.get(k) != first.get(k) for r in runs)]:
        yield Difference("checks", f"The settings differ in {listed(keys, most=9)}.")


def _failed_on(runs: Sequence[Scores], name: str, cases: Cases) -> bool:
    results = (run.card.check(name).only(cases[run.card.case.codes]) for run in runs)
    return any(check and check.status == "fail" for each in results for check in each.used())


def _judges(runs: Sequence[Scores]) -> Iterator[Difference]:
    if _vary(runs, lambda run: sorted(run.judges)):
        each = (f"'{run.name}' had {listed(run.judges) or 'no judge'}" for run in runs)
        yield Difference("judge", f"{'; '.join(each)}.")
    elif runs[0].judges and _vary(runs, _panel):
        yield Difference("judge", "The judges' weights, repeats, temperature or claims differ.")
    reworded = [
        name
        for name in dict.fromkeys(name for run in runs for name in run.prompt_versions)
        if len({run.prompt_versions[name] for run in runs if name in run.prompt_versions}) > 1
    ]
    if reworded:
        yield Difference("judge", f"The prompt differs for {listed(reworded)}.")


def _panel(run: Scores) -> object:
    judges, judging = run.settings.get("judges"), run.settings.get("judging")
    each = [
        repr([judge.get(key) for key in _JUDGE_SETTINGS])
        for judge in (judges if isinstance(judges, list) else [])
        if isinstance(judge, dict)
    ]
    return sorted(each), judging.get("claims") if isinstance(judging, dict) else None


def _vary(runs: Sequence[Scores], part: Callable[[Scores], object]) -> bool:
    return any(part(run) != part(runs[0]) for run in runs[1:])


def _spelled(section: object) -> str:
    if not isinstance(section, dict):
        return "no settings"
    return ", ".join(f"{key} = {value}" for key, value in section.items())
