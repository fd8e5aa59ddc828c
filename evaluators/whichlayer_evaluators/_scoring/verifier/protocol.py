"""What the checks need of a verifier."""

from collections.abc import Sequence
from typing import Protocol

from whichlayer import Document
from whichlayer_evaluators._model import Verdict


class Verifier(Protocol):
    @property
    def name(self) -> str:
        """How reports say who decided."""

    def verify(
        self,
        claims: Sequence[str],
        evidence: Sequence[Document],
        question: str,
        reply: Sequence[str] = (),
    ) -> list[Verdict]:
        """One verdict for each claim, in order. The question gives only the topic.

        `reply` has all the claims of the reply, where these are only some of them.
        """
