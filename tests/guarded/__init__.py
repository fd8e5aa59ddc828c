"""One shop's agent, written for each framework with none of our decorators.

Each searches the policies, and then sends a refund. Every tool that runs writes to ledger.txt.
With TRACED in the environment, the agent turns its framework's tracing on itself.
"""
