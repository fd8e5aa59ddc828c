"""The exit codes that are no gate's verdict."""

COULD_NOT = 2
INTERRUPTED = 130
