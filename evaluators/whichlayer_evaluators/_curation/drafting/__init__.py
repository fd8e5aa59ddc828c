"""Drafting a golden set's facts and marking criteria from long answers."""

from whichlayer_evaluators._curation.drafting.golden_set import draft_cases

__all__ = ["draft_cases"]
