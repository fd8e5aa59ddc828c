"""Getting a trace from an agent: in this process, over HTTP, or by a replay."""
