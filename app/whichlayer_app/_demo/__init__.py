"""The example agent that `whichlayer demo` runs, and its model-written data and golden set."""

from pathlib import Path

from whichlayer_app._demo._agent import support

CASES = Path(__file__).parent / "cases.csv"

__all__ = ["CASES", "support"]
