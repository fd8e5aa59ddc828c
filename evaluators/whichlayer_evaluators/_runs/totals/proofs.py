"""Adding up what replays proved, and what each fix is worth."""

from collections import Counter

from whichlayer_evaluators._model import PASSING, Cause, Gap, Trial, Worth
from whichlayer_evaluators._runs.totals.summary import Confirmation, Example, Rate, Untested


class Proofs:
    def __init__(self) -> None:
        self._verdicts: Counter[bool | None] = Counter()
        self._replaced = self._replays = self._untried = 0
        self._cost = 0.0
        self._gaps: Counter[Gap] = Counter()
        self._examples: dict[Gap, Example] = {}
        self._alone: Counter[Cause] = Counter()
        self._passing: Counter[Cause] = Counter()
        self._together: Counter[Cause] = Counter()

    def add(self, trial: Trial) -> None:
        proof, failed = trial.proof, trial.passed is False
        self._untried += failed and (proof is None or proof.gap == "cap")
        if proof is None:
            return
        self._verdicts[trial.confirmed] += 1
        self._replaced += trial.cause != proof.suspected
        self._replays += proof.replays
        self._cost += proof.cost
        if proof.gap is not None:
            self._gaps[proof.gap] += 1
            example = Example(trial.case, trial.trial, trial.question, proof.reason)
            self._examples.setdefault(proof.gap, example)
        if failed and len(proof.cure) == 1:
            cured = next(each for each in proof.experiments if each.corrected == proof.cure)
            self._alone[proof.cure[0]] += 1
            self._passing[proof.cure[0]] += cured.bucket in PASSING
        elif failed:
            self._together.update(proof.cure)

    def worth(self, cause: Cause, rate: Rate) -> Worth | None:
        """None for a layer whose correction had a part in no cure."""
        cures, passing = self._alone[cause], self._passing[cause]
        if rate.mean is None or not (cures or self._together[cause]):
            return None
        # A cured answer that cannot be graded leaves the rate, as any ungraded trial does.
        graded = rate.graded - (cures - passing)
        return Worth(
            cures=cures,
            failures=rate.graded - rate.passed,
            untried=self._untried,
            pass_rate=rate.mean,
            corrected_pass_rate=(rate.passed + passing) / graded if graded else None,
            with_others=self._together[cause],
        )

    def total(self) -> Confirmation | None:
        if not self._verdicts:
            return None
        return Confirmation(
            confirmed=self._verdicts[True],
            uncured=self._verdicts[False],
            replaced=self._replaced,
            untested=tuple(
                Untested(gap=gap, trials=count, example=self._examples[gap])
                for gap, count in self._gaps.most_common()
            ),
            replays=self._replays,
            cost=self._cost,
        )
