"""Getting finished spans out of the process. Importing this loads OpenTelemetry's SDK."""

from whichlayer._export._batches import Batches
from whichlayer._export._encoding import encode
from whichlayer._export._files import SpanFiles, home, read_spool_file, spool_files
from whichlayer._export._foreign import copied

__all__ = ["Batches", "SpanFiles", "copied", "encode", "home", "read_spool_file", "spool_files"]
