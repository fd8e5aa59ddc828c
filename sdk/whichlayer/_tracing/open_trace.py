"""What the spans below one outermost span share."""

from __future__ import annotations

from collections.abc import Collection
from threading import RLock
from typing import TYPE_CHECKING, Protocol

from whichlayer._content import Masker, Privacy

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.trace import Tracer, TracerProvider

    from whichlayer._tracing.light import LightTracer


class SpanQueue(Protocol):
    """Takes finished spans for export. `last` says that a span is the outermost of its trace."""

    def add(self, span: ReadableSpan, last: bool = False) -> None: ...

    def add_unredacted(
        self,
        span: ReadableSpan,
        privacy: Privacy,
        masker: Masker | None,
        ours: Collection[str] = (),
        last: bool = False,
    ) -> None: ...


class OpenTrace:
    """Counts the spans as they start, and passes them on as they end."""

    __slots__ = (
        "batches",
        "foreign",
        "lock",
        "masker",
        "own",
        "privacy",
        "provider",
        "tags",
        "tracer",
    )
    is_trial = False

    def __init__(
        self,
        provider: TracerProvider,
        tracer: Tracer | LightTracer,
        privacy: Privacy,
        batches: SpanQueue | None,
    ) -> None:
        self.provider = provider
        self.tracer = tracer
        self.privacy = privacy
        self.masker: Masker | None = Masker()
        self.batches = batches
        self.own = 0
        self.foreign = 0
        self.tags: dict[str, object] = {}
        # Re-entrant, because the garbage collector can end a stream's span at any moment.
        self.lock = RLock()

    def admit(self) -> bool:
        """Count one span of ours, and say whether to record it."""
        self.own += 1
        return True

    def closed(self, span: ReadableSpan, ours: Collection[str] | None, outermost: bool) -> None:
        """`ours` names the attributes that we wrote, where other code may have added to them."""
        if self.batches is None:
            return
        if ours is None:
            self.batches.add(span, outermost)
        else:
            self.batches.add_unredacted(span, self.privacy, self.masker, ours, outermost)

    def admit_foreign(self, span: ReadableSpan) -> bool:
        # Where delivery is the application's, it may filter other libraries' spans on purpose.
        if self.batches is None:
            return False
        self.foreign += 1
        return True

    def closed_foreign(self, span: ReadableSpan) -> None:
        if self.batches is not None:
            self.batches.add_unredacted(span, self.privacy, self.masker, last=span.parent is None)
