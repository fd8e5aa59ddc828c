"""Record an agent's decisions as OpenTelemetry spans."""

from whichlayer._decorators import agent, reranker, retriever, rewriter, router, step, tool
from whichlayer._document import Document
from whichlayer._setup import flush, init
from whichlayer._statements import bind, cite, escalate, evidence, tag, trace_id, usage

__all__ = [
    "Document",
    "agent",
    "bind",
    "cite",
    "escalate",
    "evidence",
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
