"""Spans in flight: which trace a call belongs to, and whether it may run."""

from whichlayer._tracing.call import (
    NO_RESULT,
    Call,
    Inputs,
    Muted,
    begin,
    current_call,
    current_trial,
)
from whichlayer._tracing.endings import is_cancellation
from whichlayer._tracing.fence import fence_other_threads
from whichlayer._tracing.interceptor import (
    ReplayRefused,
    WriteBlocked,
    declared_for,
    intercept,
    is_guarded,
    refuse_unguardable,
)
from whichlayer._tracing.ledger import Ledger, Trial, span_key
from whichlayer._tracing.light import LightSpan, LightTracer
from whichlayer._tracing.process_state import (
    CALL,
    FOLDER_VARIABLE,
    GUARDED_VARIABLE,
    KNOWN_AS,
    REPLAY_VARIABLE,
    TRIAL,
    Run,
    Setup,
    state,
    warn_once,
)
from whichlayer._tracing.processes import become_child, publish, reports
from whichlayer._tracing.replaying import Invocation, Player, Tape
from whichlayer._tracing.rules import ToolRules
from whichlayer._tracing.step import NO_STUB, Dispatch, Step, Wrapped, unwrapped

__all__ = [
    "CALL",
    "FOLDER_VARIABLE",
    "GUARDED_VARIABLE",
    "KNOWN_AS",
    "NO_RESULT",
    "NO_STUB",
    "REPLAY_VARIABLE",
    "TRIAL",
    "Call",
    "Dispatch",
    "Inputs",
    "Invocation",
    "Ledger",
    "LightSpan",
    "LightTracer",
    "Muted",
    "Player",
    "ReplayRefused",
    "Run",
    "Setup",
    "Step",
    "Tape",
    "ToolRules",
    "Trial",
    "Wrapped",
    "WriteBlocked",
    "become_child",
    "begin",
    "current_call",
    "current_trial",
    "declared_for",
    "fence_other_threads",
    "intercept",
    "is_cancellation",
    "is_guarded",
    "publish",
    "refuse_unguardable",
    "reports",
    "span_key",
    "state",
    "unwrapped",
    "warn_once",
]
