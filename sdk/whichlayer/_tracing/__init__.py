"""Spans in flight: which trace a call belongs to, and whether it may run."""

from whichlayer._tracing.call import (
    CALL,
    NO_RESULT,
    CallRecorder,
    Inputs,
    Muted,
    StepCall,
)
from whichlayer._tracing.endings import is_cancellation
from whichlayer._tracing.interceptor import (
    ReplayRefused,
    WriteBlocked,
    declared_for,
    intercept,
    is_guarded,
    refuse_unguardable,
)
from whichlayer._tracing.light import LightSpan, LightTracer
from whichlayer._tracing.model_calls import calls_told_again, is_model_call
from whichlayer._tracing.open_trace import OpenTrace
from whichlayer._tracing.origin import HOST, ORIGIN, Origin, started_by
from whichlayer._tracing.process_state import (
    FOLDER_VARIABLE,
    GUARDED_VARIABLE,
    KNOWN_AS,
    REPLAY_VARIABLE,
    ActiveRun,
    Setup,
    state,
    warn_once,
)
from whichlayer._tracing.processes import become_child, publish, reports, run_as_row, run_from_row
from whichlayer._tracing.replaying import Invocation, Player, SkippedRead
from whichlayer._tracing.rules import ToolRules
from whichlayer._tracing.starting import begin, instrumenting, is_sampled
from whichlayer._tracing.step import NO_STUB, DeclaredStep, Dispatch, Wrapped, unwrapped
from whichlayer._tracing.trial import (
    TRIAL,
    TrialTrace,
    current_call,
    current_trial,
    open_trials,
    span_key,
)

__all__ = [
    "CALL",
    "FOLDER_VARIABLE",
    "GUARDED_VARIABLE",
    "HOST",
    "KNOWN_AS",
    "NO_RESULT",
    "NO_STUB",
    "ORIGIN",
    "REPLAY_VARIABLE",
    "TRIAL",
    "ActiveRun",
    "CallRecorder",
    "DeclaredStep",
    "Dispatch",
    "Inputs",
    "Invocation",
    "LightSpan",
    "LightTracer",
    "Muted",
    "OpenTrace",
    "Origin",
    "Player",
    "ReplayRefused",
    "Setup",
    "SkippedRead",
    "StepCall",
    "ToolRules",
    "TrialTrace",
    "Wrapped",
    "WriteBlocked",
    "become_child",
    "begin",
    "calls_told_again",
    "current_call",
    "current_trial",
    "declared_for",
    "instrumenting",
    "intercept",
    "is_cancellation",
    "is_guarded",
    "is_model_call",
    "is_sampled",
    "open_trials",
    "publish",
    "refuse_unguardable",
    "reports",
    "run_as_row",
    "run_from_row",
    "span_key",
    "started_by",
    "state",
    "unwrapped",
    "warn_once",
]
