"""How far do our verdicts agree with people's?

    python benchmarks/agreement.py DATA [--only PART] [--every N]

DATA holds support/, answers/, rated/, agents/, clapnq/ and mtrag/. The offline verifier's model is
fitted five times, as benchmarks/fit_verifier.py fits it, each time without a fifth of the groups.
Every row is then graded by the model that did not see its group. Exits 1 if a target is missed.

--local [MODEL] instead sets an entailment model beside the offline verifier, on RAGTruth QA
(faithfulness) and WiCE (citations). It has no target.

--judge MODEL does the same for an LLM judge, and adds EVOUNA (answers). It reads whichlayer.toml,
OPENAI_BASE_URL and OPENAI_API_KEY, and makes a paid call a row. Exits 1 if any row got an error.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score

from labelled.entailment import compare_local
from labelled.judged import compare_judges
from labelled.rated import rated, rated_rows, shares
from labelled.rows import read_rows
from labelled.support import accuracy, checked
from labelled.swaps import swaps_caught
from labelled.talks import TALK_SETTINGS, changes, inventions, is_caught, successful
from labelled.training import Answer, held_out, labelled_answers
from planted.corpus import Corpus
from whichlayer_collector import Trace
from whichlayer_evaluators import Case, Status
from whichlayer_evaluators._evaluation import with_judges
from whichlayer_evaluators._model.errors import InputError
from whichlayer_evaluators._scoring.checks.correctness import Correctness
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._scoring.verifier import Model, OfflineVerifier, abstains
from whichlayer_evaluators._settings import load_settings

SUPPORT_SETS = ("ragtruth_qa", "ragtruth_summary", "ragtruth_data2txt", "expertqa", "summedits")


_RISK_BANDS = (0, 0.05, 0.15, 0.3, 0.6, 1)


@dataclass(frozen=True)
class Folds:
    """The labelled answers, and for each group the model that was fitted without it."""

    answers: list[Answer]
    model: Callable[[str], Model]

    def verifier(self, group: str) -> OfflineVerifier:
        return OfflineVerifier(model=self.model(group))

    def scorer(self, group: str) -> Scorer:
        return _scorer(self.model(group))


@cache
def _scorer(model: Model) -> Scorer:
    verifier = TALK_SETTINGS.verifier.model_copy(update={"weights": model.named})
    return Scorer(TALK_SETTINGS.model_copy(update={"verifier": verifier}))


def met(name: str, figure: float, target: float, *, at_most: bool = False) -> bool:
    reached = figure <= target if at_most else figure >= target
    bound = f"at {'most' if at_most else 'least'} {target}"
    print(f"{name}: {figure:.3f} (target: {bound}){'' if reached else '  MISSED'}")
    return reached


def faithfulness(data: Path, folds: Folds, every: int) -> Iterator[bool]:
    sets = {
        name: checked(
            read_rows(data / "support" / f"{name}.jsonl.gz", every), folds.verifier, cited=False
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
    for name, least, most in (("ragtruth_qa", 0.78, 0.1), ("ragtruth_data2txt", 0.68, 0.25)):
        balanced, false_alarms = accuracy(sets[name].sound, sets[name].flagged())
        yield met(f"{name}, balanced accuracy", balanced, least)
        yield met(f"{name}, sound answers flagged", false_alarms, most, at_most=True)
    _show_calibration(folds)


def _show_calibration(folds: Folds) -> None:
    risks = [
        (claim.risk(folds.model(answer.group)), not claim.sound)
        for answer in folds.answers
        for claim in answer.claims
        if answer.set == "ragtruth_qa" and claim.claims
    ]
    print("RAGTruth QA, claims that the model decided: mean risk, and the share that people marked")
    for low, high in pairwise(_RISK_BANDS):
        if band := [pair for pair in risks if low < pair[0] <= high]:
            risk, marked = map(fmean, zip(*band, strict=True))
            print(f"  {len(band):>5} claims{risk:>7.1%}{marked:>7.1%}")


def trials(data: Path, folds: Folds, every: int) -> Iterator[bool]:
    found = rated(rated_rows(data, every), folds.scorer)
    groups = found.top_marked, found.unfaithful, found.other_turn
    top, unfaithful, misplaced = map(shares, groups)
    yield met(f"MTRAG, {top.trials} top-marked answers, pass", top.passed, 0.7)
    yield met("  and fail", top.failed, 0.1, at_most=True)
    name = f"MTRAG, {unfaithful.trials} unfaithful answers, pass"
    yield met(name, unfaithful.passed, 0.2, at_most=True)
    name = f"MTRAG, {misplaced.trials} answers to another turn, pass"
    yield met(name, misplaced.passed, 0.06, at_most=True)
    print("  by correctness alone:", "; ".join(str(shares(each, "correctness")) for each in groups))
    ours, ragas = found.spearman()
    yield met("MTRAG, Spearman of faithfulness, against Ragas's", ours, round(ragas, 3))


def conversations(data: Path, folds: Folds, every: int) -> Iterator[bool]:
    talks = successful(data, every)
    passed = shares([folds.scorer(group).score(trace, case) for group, trace, case in talks]).passed
    yield met(f"{len(talks)} successful conversations, pass as a whole", passed, 0.85)
    caught = defaultdict(list)
    for kind, sound, changed in (change for seed in (1, 2, 3) for change in changes(talks, seed)):
        caught[kind].append(is_caught(folds.scorer(sound.group), sound, changed))
    every_kind = [each for kind in caught.values() for each in kind]
    yield met(f"{len(every_kind)} values changed, caught", fmean(every_kind), 0.9)
    print("  " + ", ".join(f"{kind} {fmean(found):.1%}" for kind, found in caught.items()))
    added = [is_caught(folds.scorer(pair[0].group), *pair) for pair in inventions(talks, 1)]
    print(f"An invented sentence with no figure, caught: {fmean(added):.1%}")


def citations(data: Path, folds: Folds, every: int) -> Iterator[bool]:
    found = checked(
        read_rows(data / "support" / "wice.jsonl.gz", every), folds.verifier, cited=True
    )
    yield met("WiCE, balanced accuracy", accuracy(found.sound, found.flagged())[0], 0.726)
    print("  AUROC {:.3f}, word overlap's {:.3f}".format(*found.ranking()))
    corpora = [Corpus(data / name) for name in ("clapnq", "mtrag")]
    swapped, sound = swaps_caught(corpora, OfflineVerifier(), every)
    yield met(f"Swapped citations caught, of {len(swapped)}", fmean(swapped), 0.986)
    print(f"  the same answers with no swap fail: {fmean(sound):.1%}")


def answers(data: Path, folds: Folds, every: int) -> Iterator[bool]:
    check, rows = Correctness(), read_rows(data / "answers" / "evouna.jsonl.gz", every)
    statuses = [
        check(
            Trace(question=row["question"], answer=row["answer"]),
            Case(id=row["id"], question=row["question"], expected_answer=row["expected_answer"]),
        ).status
        for row in rows
    ]
    people, passed = [row["correct"] for row in rows], [s is Status.PASS for s in statuses]
    yield met("EVOUNA, kappa, ungraded as not passed", cohen_kappa_score(people, passed), 0.741)
    graded = [i for i, status in enumerate(statuses) if status is not Status.ERROR]
    kappa = cohen_kappa_score([people[i] for i in graded], [passed[i] for i in graded])
    print(f"  {1 - len(graded) / len(rows):.1%} ungraded; kappa of the rest {kappa:.3f}")
    wrong_passes = fmean(ours for ours, theirs in zip(passed, people, strict=True) if not theirs)
    print(f"  wrong answers passed: {wrong_passes:.1%}")
    replies = read_rows(data / "mtrag" / "abstentions.jsonl")
    found = [abstains(row["answer"]) for row in replies]
    balanced = balanced_accuracy_score([row["unanswerable"] for row in replies], found)
    yield met("MTRAG abstentions, balanced accuracy", balanced, 0.969)


def main() -> int:
    parts = {
        part.__name__: part for part in (faithfulness, citations, answers, trials, conversations)
    }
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
    labelled = labelled_answers(args.data)
    folds = Folds(labelled, held_out(labelled))
    chosen = [parts[args.only]] if args.only else parts.values()
    reached = [ok for part in chosen for ok in part(args.data, folds, args.every)]
    return 0 if all(reached) else 1


if __name__ == "__main__":
    sys.exit(main())
