"""Files of OTLP traces, read and written as streams."""

from whichlayer_collector._trace_files._reading import read_trace_file
from whichlayer_collector._trace_files._writing import WRITERS

__all__ = ["WRITERS", "read_trace_file"]
