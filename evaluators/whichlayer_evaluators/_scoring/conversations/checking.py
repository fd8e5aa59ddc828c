"""Which checks look at a whole conversation, and which at each turn."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Result, Status, Support, shortened
from whichlayer_evaluators._scoring.checks import MOST_GRADED, is_search, ranked_results
from whichlayer_evaluators._scoring.conversations.merging import merged, with_parts
from whichlayer_evaluators._scoring.conversations.views import labelled_turns, turn_view
from whichlayer_evaluators._scoring.verifier import Memory

RunCheck = Callable[[str, Trace, Case], Result]

_ONLY_BY_TURN = ("faithfulness", "citations", "citation_coverage", "no_loop", "relevance")
_BY_TURN = (*_ONLY_BY_TURN, "budget")
_EVIDENCE_LABELS = {"relevant_docs", "relevant_passages", "expected_answer", "must_include"}


def check_turns(
    run: RunCheck,
    names: Collection[str],
    trace: Trace,
    case: Case,
    *,
    only_whole: Collection[str],
    judged: bool,
) -> dict[str, Result]:
    """The results of these checks. A follow-up's labels turn on all but `only_whole` for it."""
    labels, absent = labelled_turns(trace, case)
    by_turn = _ONLY_BY_TURN if trace.turns else ()
    rest = defaultdict[str, list[Result]](list)
    rest |= {name: [run(name, trace, case)] for name in names if name not in by_turn}
    own = defaultdict[str, list[Result]](list)
    memory = Memory(trace, whole=judged)
    ranked = 0
    for number, turn in enumerate(trace.turns, 1):
        view, asked = turn_view(trace, case, number, labels.get(number))
        view = memory.recalled_in(view)
        wanted = (n for n in names if (n not in only_whole if number in labels else n in _BY_TURN))
        results = {name: replace(run(name, view, asked), turn=number) for name in wanted}
        if "relevance" in results:
            results["relevance"] = _ranked_after(ranked, results["relevance"])
            ranked += len(ranked_results(turn)[:MOST_GRADED])
        for name, result in results.items():
            (own if number in labels else rest)[name].append(result)
        memory.add(turn, supported_claims(results))
    if "rewrite" in names and trace.turns and _missed_evidence(rest):
        rest["rewrite"] += _last_search(run, trace, case)
    if absent and "correctness" in names and not trace.ending._is_failure:
        lost = f"the follow-up '{shortened(absent[0].question, 60)}' is not in the conversation"
        rest["correctness"].append(Result.error(lost))
    wholes = {name: merged(rest[name]) for name in names}
    return {n: with_parts(whole, own[n]) if own[n] else whole for n, whole in wholes.items()}


def _ranked_after(earlier: int, relevance: Result) -> Result:
    """An opinion names its result by rank, so ranks run on through the conversation."""
    opinions = (replace(each, rank=earlier + (each.rank or 0)) for each in relevance.opinions)
    return replace(relevance, opinions=tuple(opinions))


def supported_claims(results: Mapping[str, Result]) -> list[str]:
    verdicts = results["faithfulness"].verdicts if "faithfulness" in results else ()
    return [verdict.claim for verdict in verdicts if verdict.support is Support.SUPPORTED]


def _missed_evidence(results: Mapping[str, list[Result]]) -> bool:
    found = (each for name in ("recall", "reference_coverage") for each in results.get(name, ()))
    return any(result.status is Status.FAIL for result in found)


def _last_search(run: RunCheck, trace: Trace, case: Case) -> list[Result]:
    """The last turn that searched was the last chance, so it answers for what never came back."""
    number = next((step.turn for step in reversed(trace.lookups) if is_search(step)), 1)
    if number == 1:
        return []
    needs = Case(question="").model_copy(update={n: getattr(case, n) for n in _EVIDENCE_LABELS})
    return [replace(run("rewrite", *turn_view(trace, case, number, needs)), turn=number)]
