"""Record an agent's decisions as OpenTelemetry spans."""

from whichlayer._decorators import agent, reranker, retriever, rewriter, router, step, tool
from whichlayer._document import Document
from whichlayer._feedback import feedback
from whichlayer._setup import flush, init
from whichlayer._statements import bind, cite, escalate, evidence, tag, trace_id, usage
from whichlayer._tracing import state as _state
from whichlayer._versions import report_mixed_versions as _report_mixed_versions

__all__ = [
    "Document",
    "agent",
    "bind",
    "cite",
    "escalate",
    "evidence",
    "feedback",
    "flush",
    "init",
    "reranker",
    "retriever",
    "rewriter",
    "router",
    "step",
    "tag",
    "tool",
    "trace_id",
    "usage",
]

_report_mixed_versions()

if _state.parent_folder is not None:
    from whichlayer._guard import hook_frameworks as _hook_frameworks

    _hook_frameworks()
