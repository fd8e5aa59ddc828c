"""The decorators, each of which is also a `with` block."""

from whichlayer._decorators._kinds import agent, reranker, retriever, rewriter, router, step, tool

__all__ = ["agent", "reranker", "retriever", "rewriter", "router", "step", "tool"]
