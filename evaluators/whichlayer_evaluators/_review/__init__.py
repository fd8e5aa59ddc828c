"""Finding the faults of a golden set before an agent is blamed for them."""

from whichlayer_evaluators._review._finding import Finding, Review, Severity
from whichlayer_evaluators._review._golden_set import review_cases

__all__ = ["Finding", "Review", "Severity", "review_cases"]
