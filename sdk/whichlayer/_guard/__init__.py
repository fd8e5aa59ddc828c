"""Bringing frameworks' tools and child processes under the interceptor, during an evaluation."""

from whichlayer._guard.hooks import hook_frameworks, known_tools, unhooked
from whichlayer._guard.process_guard import guard

__all__ = ["guard", "hook_frameworks", "known_tools", "unhooked"]
