"""All that the SDK keeps for the whole process."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Thread
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

from whichlayer._tracing.rules import ToolRules

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Tracer, TracerProvider

    from whichlayer._content import Privacy
    from whichlayer._tracing.light import LightTracer
    from whichlayer._tracing.open_trace import SpanQueue

# Set during a replay, for the processes that the agent starts.
REPLAY_VARIABLE = "WHICHLAYER_IN_REPLAY"
# For those processes too: where the rules are, and that a run which allows no writes started them.
FOLDER_VARIABLE = "WHICHLAYER_GUARD_FOLDER"
GUARDED_VARIABLE = "WHICHLAYER_GUARDED"
# The step of a decorated function that a framework is about to call, and its name for the tool.
KNOWN_AS: ContextVar[tuple[object, str]] = ContextVar("whichlayer_known_as", default=(None, ""))


@dataclass(frozen=True, slots=True, eq=False)
class Setup:
    """What `init` was told."""

    privacy: Privacy
    sample_rate: float
    batches: SpanQueue | None
    provider: TracerProvider
    """Ours, used until the application has one."""
    tracer: LightTracer | None
    """None where OTEL_SDK_DISABLED turns recording off."""
    is_sent_by_application: Callable[[], bool]
    """Whether the application's provider exports to our endpoint, so that we need not."""
    instruments: bool = False
    """Libraries' spans are recorded also where no step of ours is above them."""

    @property
    def queue(self) -> SpanQueue | None:
        """None where delivery is the application's."""
        return None if state.joined and self.is_sent_by_application() else self.batches


@dataclass(eq=False)
class ActiveRun:
    """An evaluation in progress."""

    allow_writes: bool
    replays: bool = False
    strict: bool = False
    """In a replay, not even a retriever may run."""
    declared: ToolRules = field(default_factory=ToolRules)
    folder: str | None = None
    """Where its child processes find the rules."""
    strays: int = 0
    cut_off: bool = False
    """Some trial was stopped while the agent was still at work."""
    undeclared_tools: set[str] = field(default_factory=set)
    unguardable_tools: set[str] = field(default_factory=set)
    safe_to_offer: set[str] = field(default_factory=set)
    """Tools of a plain loop that were found to be a framework's, or to be no function at all."""
    missing_packages: set[str] = field(default_factory=set)
    """The requirements that would trace the libraries which its trials used."""


@dataclass
class ProcessState:
    setup: Setup | None = None
    runs: tuple[ActiveRun, ...] = ()
    joined: Tracer | None = None
    """Our tracer on the application's provider."""
    is_second_span: Callable[[str, Context | None], bool] | None = None
    """Whether a span of this tracer, started here, is of a model call that has one already."""
    guarded_threads: WeakKeyDictionary[Thread, ActiveRun] = field(default_factory=WeakKeyDictionary)
    """In a process that only evaluates, the threads that were born during a run."""
    child_of_replay: bool = REPLAY_VARIABLE in os.environ
    parent_folder: str | None = os.environ.get(FOLDER_VARIABLE)
    """Where the evaluation that started this process keeps its rules."""
    born_guarded: bool = GUARDED_VARIABLE in os.environ
    evaluating: bool = child_of_replay or parent_folder is not None
    """A run has begun in this process. Until then the interceptor has nothing to decide."""
    has_lookups: bool = False
    """Some retriever or tool has been declared, whether or not it has run."""
    lookup_names: set[str] = field(default_factory=set)
    """The functions declared as retrievers or tools."""
    readers: WeakValueDictionary[str, Callable[..., object]] = field(
        default_factory=WeakValueDictionary
    )
    """By name, the retrievers and the tools not declared to write, for a replay to call."""
    warned: set[str] = field(default_factory=set)


state = ProcessState()


def warn_once(message: str) -> None:
    if message not in state.warned:
        state.warned.add(message)
        logging.getLogger("whichlayer").warning("whichlayer: %s", message)
