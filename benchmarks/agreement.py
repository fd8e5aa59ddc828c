"""How far do our verdicts agree with people's?

    python benchmarks/agreement.py DATA [--only faithfulness|citations|answers] [--every N]

DATA holds support/, answers/, clapnq/ and mtrag/. The offline verifier has one fitted number, its
threshold. It is fitted here on RAGTruth QA, cross-validated by group there, and used as it is on
every other set. Exits 1 if a target is missed.

--local [MODEL] instead sets an entailment model beside the offline verifier, on RAGTruth QA
(faithfulness) and WiCE (citations). It has no target.

--judge MODEL does the same for an LLM judge, and adds EVOUNA (answers). It reads whichlayer.toml,
OPENAI_BASE_URL and OPENAI_API_KEY, and makes a paid call a row. Exits 1 if any row got an error.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score

from labelled.entailment import compare_local
from labelled.judged import compare_judges
from labelled.rows import read_rows
from labelled.support import MOST_FLAGGED, accuracy, checked, cross_validated, fitted_threshold
from labelled.swaps import swaps_caught
from planted.corpus import Corpus
from whichlayer_collector import Trace
from whichlayer_evaluators import Case, Status
from whichlayer_evaluators._checks._correctness import Correctness
from whichlayer_evaluators._errors import InputError
from whichlayer_evaluators._runs import with_judges
from whichlayer_evaluators._settings import load_settings
from whichlayer_evaluators._verifier import OfflineVerifier, Verifier, abstains

SUPPORT_SETS = ("ragtruth_qa", "ragtruth_summary", "ragtruth_data2txt", "expertqa", "summedits")


def met(name: str, figure: float, target: float, *, at_most: bool = False) -> bool:
    reached = figure <= target if at_most else figure >= target
    bound = f"at {'most' if at_most else 'least'} {target}"
    print(f"{name}: {figure:.3f} (target: {bound}){'' if reached else '  MISSED'}")
    return reached


def faithfulness(data: Path, verifier: Verifier, every: int) -> Iterator[bool]:
    sets = {
        name: checked(
            read_rows(data / "support" / f"{name}.jsonl.gz", every), verifier, cited=False
        )
        for name in SUPPORT_SETS
    }
    print(
        "Set                Rows  Errors  Balanced  Sound flagged  AUROC  Overlap's  Answers/CPU s"
    )
    for name, found in sets.items():
        balanced, false_alarms = accuracy(found.sound, found.flagged())
        ours, plain = found.ranking()
        speed = len(found.rows) / found.cpu_seconds
        print(
            f"{name:<17}{len(found.rows):>6}{found.errors:>8}{balanced:>10.3f}"
            f"{false_alarms:>15.1%}{ours:>7.3f}{plain:>11.3f}{speed:>15.0f}"
        )
    found = sets["ragtruth_qa"]
    flagged = found.flagged()
    if isinstance(verifier, OfflineVerifier):
        print(
            f"Threshold: {fitted_threshold(found)} fitted on all rows, {verifier.threshold} in use"
        )
        flagged = cross_validated(found)
    balanced, false_alarms = accuracy(found.sound, flagged)
    yield met("RAGTruth QA, balanced accuracy", balanced, 0.76)
    yield met("RAGTruth QA, sound answers flagged", false_alarms, MOST_FLAGGED, at_most=True)


def citations(data: Path, verifier: Verifier, every: int) -> Iterator[bool]:
    found = checked(read_rows(data / "support" / "wice.jsonl.gz", every), verifier, cited=True)
    yield met("WiCE, balanced accuracy", accuracy(found.sound, found.flagged())[0], 0.72)
    print("  AUROC {:.3f}, word overlap's {:.3f}".format(*found.ranking()))
    corpora = [Corpus(data / name) for name in ("clapnq", "mtrag")]
    swapped, sound = swaps_caught(corpora, verifier, every)
    yield met(f"Swapped citations caught, of {len(swapped)}", fmean(swapped), 0.97)
    print(f"  the same answers with no swap fail: {fmean(sound):.1%}")


def answers(data: Path, verifier: Verifier, every: int) -> Iterator[bool]:
    check, rows = Correctness(verifier), read_rows(data / "answers" / "evouna.jsonl.gz", every)
    statuses = [
        check(
            Trace(question=row["question"], answer=row["answer"]),
            Case(id=row["id"], question=row["question"], expected_answer=row["expected_answer"]),
        ).status
        for row in rows
    ]
    people, passed = [row["correct"] for row in rows], [s is Status.PASS for s in statuses]
    yield met("EVOUNA, kappa, ungraded as not passed", cohen_kappa_score(people, passed), 0.75)
    graded = [i for i, status in enumerate(statuses) if status is not Status.ERROR]
    kappa = cohen_kappa_score([people[i] for i in graded], [passed[i] for i in graded])
    print(f"  {1 - len(graded) / len(rows):.1%} ungraded; kappa of the rest {kappa:.3f}")
    wrong_passes = fmean(ours for ours, theirs in zip(passed, people, strict=True) if not theirs)
    print(f"  wrong answers passed: {wrong_passes:.1%}")
    replies = read_rows(data / "mtrag" / "abstentions.jsonl")
    found = [abstains(row["answer"]) for row in replies]
    balanced = balanced_accuracy_score([row["unanswerable"] for row in replies], found)
    yield met("MTRAG abstentions, balanced accuracy", balanced, 0.95)


def main() -> int:
    parts = {part.__name__: part for part in (faithfulness, citations, answers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=list(parts))
    parser.add_argument("--every", type=int, default=1, help="use only every Nth group")
    parser.add_argument("--local", nargs="?", const=True, metavar="MODEL")
    parser.add_argument("--judge", action="append", metavar="MODEL", help="repeat it for a panel")
    parser.add_argument("--max-cost", type=float, help="the most to spend on judges")
    args = parser.parse_args()
    if args.judge:
        if args.local:
            parser.error("give --judge or --local, not both")
        try:
            settings = with_judges(load_settings(), args.judge, args.max_cost)
            return 0 if compare_judges(args.data, settings, args.only, args.every) else 1
        except InputError as error:
            parser.error(str(error))
    if args.local:
        try:
            compare_local(args.data, args.local, args.only, args.every)
        except InputError as error:
            parser.error(str(error))
        return 0
    verifier = OfflineVerifier()
    chosen = [parts[args.only]] if args.only else parts.values()
    reached = [ok for part in chosen for ok in part(args.data, verifier, args.every)]
    return 0 if all(reached) else 1


if __name__ == "__main__":
    sys.exit(main())
