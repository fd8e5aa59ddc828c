"""What an agent says about its own answer."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from whichlayer import _attributes as names
from whichlayer._content import MASKED, ValueWriter, is_secret


@dataclass(slots=True)
class Notes:
    escalated: bool = False
    reason: object = None
    citations: list[tuple[object, object]] = field(default_factory=list)
    """Pairs of a document's id and the claim that it supports."""
    evidence: list[dict[str, Any]] = field(default_factory=list)

    def write(self, into: dict[str, Any], writer: ValueWriter) -> None:
        if self.escalated:
            into[names.ESCALATED] = True
            if self.reason is not None and writer.shows_content:
                into[names.ESCALATION_REASON] = writer.output(self.reason)
        if self.citations:
            into[names.CITATIONS] = orjson.dumps(
                [
                    {
                        "id": identifier,
                        "claim": writer.output(claim) if claim and writer.shows_content else None,
                    }
                    for identifier, claim in self.citations
                ]
            ).decode()
        if self.evidence:
            into[names.EVIDENCE] = orjson.dumps(self.evidence).decode()


def write_tags(into: dict[str, Any], tags: dict[str, object], writer: ValueWriter) -> None:
    written = {
        writer.text(str(name)): MASKED if is_secret(str(name), value) else writer.output(value)
        for name, value in tags.copy().items()
    }
    into[names.TAGS] = orjson.dumps(written).decode()
    if "session" in written:
        into[names.CONVERSATION] = written["session"]
    if "user" in written:
        into[names.USER] = written["user"]
