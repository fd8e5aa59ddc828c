"""The decorators, each of which is also a `with` block."""

from whichlayer._decorators.arguments import signature_of
from whichlayer._decorators.declaration import step_of
from whichlayer._decorators.kinds import agent, reranker, retriever, rewriter, router, step, tool
from whichlayer._decorators.wrappers import wrap

__all__ = [
    "agent",
    "reranker",
    "retriever",
    "rewriter",
    "router",
    "signature_of",
    "step",
    "step_of",
    "tool",
    "wrap",
]
