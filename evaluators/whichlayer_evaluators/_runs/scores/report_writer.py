"""Writing a run's JSON report."""

from collections.abc import Iterator
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import orjson

from whichlayer._export import owner_only
from whichlayer_evaluators._model import Exchange, InputError, Result, Trial
from whichlayer_evaluators._runs.judge_warnings import judge_warnings
from whichlayer_evaluators._runs.run import Run, documents_of, is_marked
from whichlayer_evaluators._runs.scores.report_reader import REPORT_FORMAT
from whichlayer_evaluators._runs.scores.reported_run import ReportedRun
from whichlayer_evaluators._runs.totals import Reliability, Summary
from whichlayer_evaluators._runs.verdicts import verdict_of

# A key that is published stays for ever, so a record's fields are chosen by name.
_OF_THE_DETAILS = {
    *("kind", "target", "values", "allow_writes", "scored_from", "commit", "judge_urls"),
    *("golden_set", "cases", "unreviewed_cases", "planned_trials", "unmatched_traces", "settings"),
    *("verifier", "golden_file", "all_scenarios", "self_labelled_cases"),
}
_ONLY_FOR_THE_STORE: Any = {"settings": True, "findings": {"__all__": {"behind"}}}
_OF_AN_EXCHANGE = (
    *("status", "seconds", "requests", "api_version", "result_count", "results"),
    *("synthesis_model", "synthesis_adjustments", "problem"),
)


def save_report(run: Run, file: str | PathLike[str]) -> None:
    """Write a run's JSON report, as `whichlayer report RUN --output FILE.json` does.

    Keep it in git as a baseline: `load_run`, `compare` and `gate` read it, and need no store.

    Args:
        run: A stored run.
        file: The path to write. Missing folders are made, and only its owner can read a new file.

    Raises:
        InputError: The file cannot be written, or the run was itself read from a report.

    Example:
        >>> save_report(run, "baseline.json")
        >>> gate(evaluate(agent, cases), baseline="baseline.json").exit_code
        0
    """
    if isinstance(run, ReportedRun):
        raise InputError(f"run '{run.name}' was read from a report. Copy that file.")
    pieces, path = json_report(run), Path(file)
    # The head is made first, so that a run that cannot be read leaves an earlier file whole.
    head = next(pieces)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="", opener=owner_only) as written:
            written.write(head)
            written.writelines(pieces)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Give another path.") from error


def json_report(run: Run) -> Iterator[str]:
    """One object, with a line for each trial so that it streams and makes a readable diff."""
    head = orjson.dumps(_head(run), option=orjson.OPT_INDENT_2).decode()
    yield head.removesuffix("\n}") + ',\n  "trials": ['
    for index, trial in enumerate(run.trials()):
        yield f"{',' if index else ''}\n    {orjson.dumps(_trial(trial)).decode()}"
    yield "\n  ]\n}\n"


def _head(run: Run) -> dict[str, Any]:
    summary, verdict = run.summary, verdict_of(run)
    return {
        "format": REPORT_FORMAT,
        "name": run.name,
        "id": run.id,
        "created_at": run.created_at,
        "finished": run.finished,
        "state": run.state,
        "is_baseline": is_marked(run),
        "verdict": verdict and verdict.model_dump(mode="json", exclude=_ONLY_FOR_THE_STORE),
        **run._details.model_dump(mode="json", include=_OF_THE_DETAILS),
        "only_scenarios": run._details.scenarios,
        "saved_trials": summary.trials,
        "graded_by_people": summary.graded_by_people,
        "metrics": _metrics(summary),
        "reliability": _reliability(summary.reliability),
        "buckets": {str(bucket): total.trials for bucket, total in summary.buckets.items()},
        "causes": {str(total.cause): total.trials for total in summary.causes},
        "fix_first": summary.causes,
        "fix_first_is_unsure": summary.fix_first_is_unsure,
        "confirmation": summary.confirmation,
        "scenarios": summary.scenarios,
        "ungraded": summary.ungraded,
        "usage": {
            "seconds": summary.seconds,
            "input_tokens": summary.input_tokens,
            "output_tokens": summary.output_tokens,
            "cost": summary.cost,
        },
        "warnings": judge_warnings(run),
        "judge_usage": summary.judges,
        "unknown_ids": summary.unknown_ids,
        "misspelt_names": summary.misspelt_names,
        "replay": run._details.replay_of
        and {
            "of": run._details.replay_of,
            "strict": run._details.strict,
            "served": summary.served,
            "live": summary.live,
        },
        "strays": summary.strays,
        "undeclared_tools": summary.undeclared_tools,
        "documents": dict(sorted(documents_of(run).items())),
    }


def _metrics(summary: Summary) -> dict[str, Any]:
    metrics = {name: asdict(rate) for name, rate in summary.rates.items()}
    metrics["outcome_cost"] = asdict(summary.outcome_cost)
    metrics |= {name: asdict(check) for name, check in summary.checks.items()}
    return metrics


def _reliability(found: Reliability) -> dict[str, Any]:
    icc = found.icc
    return {
        "icc": icc and icc.value,
        "icc_low": icc and icc.low,
        "icc_high": icc and icc.high,
        "icc_rating": icc and icc.rating,
        "between_variance": icc and icc.between,
        "within_variance": icc and icc.within,
        "pass_all": {str(row.k): row.pass_all for row in found.pass_k},
        "pass_any": {str(row.k): row.pass_any for row in found.pass_k},
        "cases_with_k_trials": {str(row.k): row.cases for row in found.pass_k},
        "flaky": found.flaky,
        "over_trials": found.over_trials,
        "detectable": found.detectable,
    }


def _trial(trial: Trial) -> dict[str, Any]:
    return {
        "case": trial.case,
        "trial": trial.trial,
        "trace_id": trial.trace_id,
        "scenario": trial.scenario,
        "should_escalate": trial.should_escalate,
        "weight": trial.weight,
        "question": trial.question,
        "answer": trial.answer,
        "error": trial.error,
        "bucket": trial.bucket,
        "cause": trial.cause,
        "turn": trial.turn,
        "step": trial.step,
        "turns": trial.turns,
        "also": trial.also,
        "confirmed": trial.confirmed,
        "also_confirmed": trial.also_confirmed,
        **({"proof": trial.proof} if trial.proof else {}),
        "reason": trial.reason,
        "outcome_cost": trial.outcome_cost,
        "seconds": trial.seconds,
        "input_tokens": trial.input_tokens,
        "output_tokens": trial.output_tokens,
        "cost": trial.cost,
        "judge_usage": trial.judges,
        **({"endpoint": _exchange(trial.exchange)} if trial.exchange else {}),
        "checks": {name: _result(result) for name, result in trial.checks.items()},
    }


def _exchange(exchange: Exchange) -> dict[str, Any]:
    return {name: getattr(exchange, name) for name in _OF_AN_EXCHANGE}


def _result(result: Result) -> dict[str, Any]:
    extras = {
        "needs": result.needs,
        "violation": result.violation,
        "decided_by": result.decided_by,
        "verdicts": result.verdicts,
        "opinions": result.opinions,
        "prompt_version": result.prompt_version,
        "disagreement": result.disagreement,
        "warning": result.warning,
        "raw_reply": result.raw_reply,
        "turn": result.turn,
        "machine": result.machine and _result(result.machine),
    }
    return {
        "status": result.status,
        "score": result.score,
        "reason": result.reason,
        "evidence": result.evidence,
        **{name: value for name, value in extras.items() if value},
    }
