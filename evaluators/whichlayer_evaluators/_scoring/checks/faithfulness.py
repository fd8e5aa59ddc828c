"""Whether the answer keeps to its evidence."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar

from whichlayer_collector import Trace
from whichlayer_evaluators._model import Case, Layer, Result, Support, Verdict, counted, shortened
from whichlayer_evaluators._scoring.checks.visibility import evidence_lost
from whichlayer_evaluators._scoring.verifier import (
    SYSTEM_PROMPT,
    USER,
    CallAccount,
    Verifier,
    account_in,
    accounts_of,
    citable,
    conversation,
    credit,
    evidence_of,
    ids_only,
    is_talk,
    made_no_lookup,
    never_done,
    outline,
    says_it_looked,
    talk_of,
    to_be_checked,
    unanswered,
)


@dataclass(frozen=True)
class Faithfulness:
    """Every claim is supported by evidence that the agent had.

    The score is the share of claims that are supported. A doubtful claim may count for less than
    a whole one, but does not fail the check.
    """

    verifier: Verifier
    name: ClassVar[str] = "faithfulness"
    layer: ClassVar[Layer] = Layer.GENERATION

    def __call__(self, trace: Trace, case: Case) -> Result:
        if result := unanswered(trace):
            return result
        made = [claim.text for claim in to_be_checked(trace.answer or "", citable(trace))]
        if made_no_lookup(trace):
            made += filter(says_it_looked, talk_of(trace.answer or "", citable(trace)))
        if not made:
            return Result.skipped("the answer makes no claim")
        if not (trace.lookups or trace.has_lookups or citable(trace) or trace.gap):
            needs = (
                "a documents column"
                if trace.reported
                else "@wl.retriever, @wl.tool or wl.evidence()"
            )
            return Result.skipped("no evidence was recorded", needs=needs)
        if without_text := ids_only(trace):
            return without_text
        verdicts = self._verdicts(made, trace)
        unsupported = [verdict for verdict in verdicts if verdict.support is Support.UNSUPPORTED]
        doubtful = [verdict for verdict in verdicts if verdict.support is Support.DOUBTFUL]
        if (unsupported or doubtful) and (lost := evidence_lost(trace)):
            return lost
        score = fmean(map(credit, verdicts))
        if unsupported:
            first = unsupported[0]
            reason = f"'{shortened(first.claim)}' is unsupported: {first.reason}"
            if len(unsupported) > 1:
                reason += f" (and {counted(len(unsupported) - 1, 'more claim')})"
            result = Result.failed(score, reason, (verdict.claim for verdict in unsupported))
        elif doubtful:
            reason = f"doubtful: {len(doubtful)} of {counted(len(verdicts), 'claim')}"
            result = Result.passed(score, reason, (verdict.claim for verdict in doubtful))
        else:
            result = Result.passed(score)
        return replace(result, verdicts=tuple(verdicts), decided_by=self.verifier.name)

    def _verdicts(self, made: list[str], trace: Trace) -> list[Verdict]:
        """A call's arguments are shown only to the claims that give an account of it."""
        evidence, topic = evidence_of(trace), conversation(trace)
        # Headings matter only to items such as "Fee: $5".
        has_items = any(":" in claim for claim in made)
        reply = outline(trace.answer or "", citable(trace)) if has_items else made
        kinds: dict[CallAccount | None, list[str]] = {}
        for claim in made:
            kinds.setdefault(account_of(claim, trace), []).append(claim)
        found: dict[str, Verdict] = {}
        for kind, own in kinds.items():
            calls = () if kind is None else accounts_of(trace, kind)
            verdicts = self.verifier.verify(own, (*evidence, *calls), topic, reply)
            found |= zip(own, verdicts, strict=True)
        # A policy or a user may speak of a refund. Only a source can say that one was made.
        reported = [
            (d.text or "").lower() for d in evidence if d.source not in (SYSTEM_PROMPT, USER)
        ]
        for claim in () if trace.reported else made:
            looked = says_it_looked(claim) if made_no_lookup(trace) else None
            if verb := looked or never_done(claim, trace, reported):
                found[claim] = Verdict(
                    claim=claim,
                    support=Support.UNSUPPORTED,
                    score=0.0,
                    reason=f"it says '{verb}', and no call did that",
                    unsupported_words=(verb,),
                )
        return [found[claim] for claim in made]


def account_of(claim: str, trace: Trace) -> CallAccount | None:
    """Which calls the claim may be about. Talk may repeat what any call was asked."""
    if not (trace.lookups or trace._earlier):
        return None
    return CallAccount.LOOKED if is_talk(claim) else account_in(claim)
