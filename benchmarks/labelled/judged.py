"""LLM judges beside the offline verifier, on the same rows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from sklearn.metrics import cohen_kappa_score

from labelled.rows import Row, documents_of, read_rows, searched
from whichlayer_collector import Citation, Trace
from whichlayer_evaluators import Case, Result, Status
from whichlayer_evaluators._scoring.checks import Check, built_in_checks
from whichlayer_evaluators._scoring.judges.client import JudgeClient, open_judges
from whichlayer_evaluators._scoring.verifier import OfflineVerifier, claims
from whichlayer_evaluators._settings import Settings

Labelled = tuple[Trace, Case, bool]
"""An answer, its case, and whether people would pass it."""


def compare_judges(data: Path, settings: Settings, only: str | None, every: int) -> bool:
    """Print a table, and say whether the judges graded every row."""
    judges = open_judges(settings)
    print("Set            Decided by   Rows  Errors  Balanced  Sound flagged   Kappa")
    complete = True
    for title, name, rows in _sets(data, only, every):
        for decider, panel in ("offline", ()), ("judges", judges):
            results = _results(_check(name, settings, panel), rows, settings.judging.concurrency)
            errors = [result for result in results if result.status is Status.ERROR]
            counts = f"{len(rows):>6}{len(errors):>8}"
            print(f"{title:<15}{decider:<11}{counts}{_figures(rows, results)}", flush=True)
            if panel and errors:
                print(f"  first error: {errors[0].reason}")
                complete = False
    return complete


def _check(name: str, settings: Settings, judges: Sequence[JudgeClient]) -> Check:
    checks = built_in_checks(settings, OfflineVerifier(), judges)
    return next(check for check in checks if getattr(check, "name", None) == name)


def _results(check: Check, rows: Sequence[Labelled], at_once: int) -> list[Result]:
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(lambda row: check(row[0], row[1]), rows))


def _figures(rows: Sequence[Labelled], results: Sequence[Result]) -> str:
    """An error counts as not passed, so that failing on the hard rows gains nothing.

    An answer that makes no claim is faithful, and is not correct.
    """
    people = [sound for _, _, sound in rows]
    passed = [
        result.status is Status.PASS or (result.status is Status.SKIP and not case.expected_answer)
        for (_, case, _), result in zip(rows, results, strict=True)
    ]
    if len(set(people)) < 2:
        return "  too few rows"
    pairs = list(zip(people, passed, strict=True))
    kept, let_by = (fmean(ours for theirs, ours in pairs if theirs is s) for s in (True, False))
    kappa = cohen_kappa_score(people, passed)
    return f"{(kept + 1 - let_by) / 2:>10.3f}{1 - kept:>15.1%}{kappa:>8.3f}"


def _sets(data: Path, only: str | None, every: int) -> Iterator[tuple[str, str, list[Labelled]]]:
    if only in (None, "faithfulness"):
        rows = read_rows(data / "support" / "ragtruth_qa.jsonl.gz", every)
        yield "RAGTruth QA", "faithfulness", [_supported(row, cited=False) for row in rows]
    if only in (None, "citations"):
        rows = read_rows(data / "support" / "wice.jsonl.gz", every)
        yield "WiCE", "citations", [_supported(row, cited=True) for row in rows]
    if only in (None, "answers"):
        rows = read_rows(data / "answers" / "evouna.jsonl.gz", every)
        yield "EVOUNA", "correctness", [_answered(row) for row in rows]


def _supported(row: Row, *, cited: bool) -> Labelled:
    documents = documents_of(row)
    made = claims(row["answer"]) if cited else []
    citations = tuple(Citation(str(d.id), claim.text) for claim in made for d in documents)
    trace = searched(row["question"], row["answer"], documents, citations=citations)
    return trace, Case(id=row["id"], question=row["question"]), bool(row["supported"])


def _answered(row: Row) -> Labelled:
    case = Case(id=row["id"], question=row["question"], expected_answer=row["expected_answer"])
    return Trace(question=row["question"], answer=row["answer"]), case, bool(row["correct"])
