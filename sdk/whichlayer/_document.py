from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Document:
    """One piece of evidence: a search hit, a tool's row or a fact given to the model.

    Args:
        id: What a case's `relevant_docs` calls it. None where the system has no ids.
        text: Its words. None where they were not recorded.
        score: How well the search rated it.
        source: The index or system that it came from.
        parent_id: For a chunk, the id of the document that it was cut from.
        metadata: Any other fields.

    Example:
        >>> wl.Document("refunds#2", "A refund takes 5 days.", parent_id="refunds").parent_id
        'refunds'
    """

    id: str | None
    text: str | None = None
    _: KW_ONLY
    score: float | None = None
    source: str | None = None
    parent_id: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
