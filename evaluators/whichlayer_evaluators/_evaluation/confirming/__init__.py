"""Proving a failure's cause, by replaying it with one layer corrected."""

from whichlayer_evaluators._evaluation.confirming.run import confirm_run, confirm_trial

__all__ = ["confirm_run", "confirm_trial"]
