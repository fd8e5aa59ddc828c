"""People's answers, with one citation swapped for another retrieved document."""

import random
from collections.abc import Iterator, Sequence

from labelled.rows import searched
from planted.corpus import Corpus
from whichlayer_collector import Citation, Trace
from whichlayer_evaluators import Case, Status
from whichlayer_evaluators._scoring.checks.citations import Citations
from whichlayer_evaluators._scoring.verifier import Verifier, claims


def swaps_caught(corpora: Sequence[Corpus], verifier: Verifier, every: int) -> list[list[bool]]:
    """Whether the check failed: for each swapped answer, and for each as it was written."""
    check, rng = Citations(verifier), random.Random(0)
    trials = [trial for corpus in corpora for trial in _trials(corpus, rng)][::every]
    return [
        [check(swapped, case).status is Status.FAIL for case, swapped, _ in trials],
        [check(sound, case).status is Status.FAIL for case, _, sound in trials],
    ]


def _trials(corpus: Corpus, rng: random.Random) -> Iterator[tuple[Case, Trace, Trace]]:
    """Only cases with one needed document, where it is known what each sentence should cite."""
    for case in corpus.cases:
        if len(case.relevant_docs) != 1 or not case.expected_answer:
            continue
        needed, answer = corpus.documents[case.relevant_docs[0].ids[0]], case.expected_answer[0]
        others = corpus.search(case.question, str(needed.source), frozenset({str(needed.id)}))
        sound = [Citation(str(needed.id), claim.text) for claim in claims(answer)]
        if others and sound:
            swapped, at = list(sound), rng.randrange(len(sound))
            swapped[at] = Citation(str(rng.choice(others).id), sound[at].claim)
            one, other = (
                searched(case.question, answer, (needed, *others), citations=tuple(citations))
                for citations in (swapped, sound)
            )
            yield case, one, other
