"""The section [monitor] of the settings file."""

from pydantic import Field

from whichlayer_evaluators._settings.fields import SettingsSection

_DAY = 86_400


class MonitorSettings(SettingsSection):
    interval: float = Field(5, gt=0, le=_DAY)
    """Seconds between looks for new traces."""
    settle: float = Field(5, ge=0, le=_DAY)
    """Seconds without a new span, after which a whole trace is scored."""
    wait_for_spans: float = Field(300, ge=0, le=7 * _DAY)
    """Seconds without a new span, after which an incomplete trace counts as errors."""
    timeout: float = Field(60, gt=0, le=_DAY)
    """Seconds for the checks of one trace, and as many again for its judges."""
    review_share: float = Field(0.1, ge=0, le=1)
    """Of conversations, for the review queue."""
    judge_share: float = Field(0.05, ge=0, le=1)
    """Of traces, for the judges."""
    judge_daily_cap: int = Field(200, ge=0, le=10**9)
    """The most traces that go to the judges in a day, in UTC, over all monitors of a store."""
