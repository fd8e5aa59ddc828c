"""Loading an agent and calling it on cases. It knows nothing of checks or the store."""

from whichlayer_evaluators._agents.runner.conversation import Attempt
from whichlayer_evaluators._agents.runner.runner import Runner
from whichlayer_evaluators._agents.runner.stopping import raise_in_thread
from whichlayer_evaluators._agents.runner.unguarded import (
    UnguardedError,
    about_unsafe,
    ancestors,
    unintercepted,
    unsafe_tools,
)

__all__ = [
    "Attempt",
    "Runner",
    "UnguardedError",
    "about_unsafe",
    "ancestors",
    "raise_in_thread",
    "unintercepted",
    "unsafe_tools",
]
