"""A trace and its case go in, and an outcome comes out: results, a bucket and a cause."""

from whichlayer_evaluators._scoring.scorer import Scorer

__all__ = ["Scorer"]
