"""Bringing frameworks' tools, threads and processes under the interceptor, in an evaluation."""

from whichlayer._guard.hooks import hook_frameworks, known_tools, tools_in_memory, unhooked
from whichlayer._guard.late_work import note_running_loop, note_threads, wait_for_late_work
from whichlayer._guard.process_guard import guard
from whichlayer._guard.reads import CallableTool, make_reads, record_read

__all__ = [
    "CallableTool",
    "guard",
    "hook_frameworks",
    "known_tools",
    "make_reads",
    "note_running_loop",
    "note_threads",
    "record_read",
    "tools_in_memory",
    "unhooked",
    "wait_for_late_work",
]
