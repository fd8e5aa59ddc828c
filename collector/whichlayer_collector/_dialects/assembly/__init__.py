"""From the spans of one trace id to a Trace for each question."""

from whichlayer_collector._dialects.assembly.traces import assemble
from whichlayer_collector._dialects.assembly.unseen import REMEMBERED
from whichlayer_collector._dialects.assembly.usage import total

__all__ = ["REMEMBERED", "assemble", "total"]
