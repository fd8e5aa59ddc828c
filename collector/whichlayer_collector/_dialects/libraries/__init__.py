"""The dialects. To add one, write a file here and a line in `catalogue.py`."""

from whichlayer_collector._dialects.libraries.catalogue import read_span
from whichlayer_collector._dialects.libraries.langfuse import with_langfuse_failure

__all__ = ["read_span", "with_langfuse_failure"]
