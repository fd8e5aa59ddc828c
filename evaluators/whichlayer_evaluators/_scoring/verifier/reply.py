"""A reply beside its evidence: what the checks of its claims share."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from whichlayer_evaluators._scoring.text import Token
from whichlayer_evaluators._scoring.verifier.arithmetic import Working
from whichlayer_evaluators._scoring.verifier.evidence import Evidence
from whichlayer_evaluators._scoring.verifier.passages import Passage, read_passage, read_text

_ITEM = re.compile(r"[^:\d]{1,40}:\** \**\S")
_LONGEST_LIST = 12
_MOST_LISTS = 10


class ReplyClaims:
    def __init__(self, claims: Sequence[str], evidence: Evidence, question: str) -> None:
        self.evidence = evidence
        self._claims, self._question = claims, question

    @cached_property
    def topic(self) -> Evidence:
        """The conversation so far. A word of it is not new, though it supports nothing."""
        return Evidence([read_text(self._question)])

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset().union(*(claim.keys for claim in self._passages))

    def lists_around(self, claim: Passage) -> list[Passage]:
        """For an item such as "Fee: $5", all such items next to it, with the line above them.

        The same item may stand in several lists.
        """
        return [read_passage(text) for text in self._lists.get(claim.text, [])[:_MOST_LISTS]]

    @cached_property
    def _lists(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        lead = ""
        for is_item, run in groupby(self._claims, lambda claim: bool(_ITEM.match(claim))):
            lines = list(run)
            if is_item and len(lines) <= _LONGEST_LIST:
                whole = "; ".join([lead, *lines])
                for line in lines:
                    found.setdefault(line, []).append(whole)
            lead = lines[-1]
        return found

    def follows(self, value: Token, claim: Passage) -> bool:
        """Whether the figure can be worked out from the evidence and the reply's other figures."""
        return (claim.text, value.key) in self._worked_out

    @cached_property
    def _passages(self) -> list[Passage]:
        return [read_passage(claim) for claim in self._claims]

    @cached_property
    def _worked_out(self) -> set[tuple[str, str]]:
        return Working(self._passages, self.evidence, self.topic.texts[0]).derived()
