from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Document:
    """One piece of evidence: a search hit, a tool's row or a fact given to the model.

    `id` is None where the system has no ids, and `text` is None where it was not recorded.
    A chunk names the document it was cut from in `parent_id`.
    """

    id: str | None
    text: str | None = None
    _: KW_ONLY
    score: float | None = None
    source: str | None = None
    parent_id: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
