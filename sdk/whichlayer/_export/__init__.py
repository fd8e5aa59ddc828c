"""Getting finished spans out of the process. Importing this loads OpenTelemetry's SDK."""

from whichlayer._export.batches import Batches
from whichlayer._export.encoding import encode
from whichlayer._export.endpoint import find_endpoint
from whichlayer._export.files import home, make_home, spool_files
from whichlayer._export.foreign import copied
from whichlayer._export.permissions import close_to_others, owner_only, write_private
from whichlayer._export.queues import flush_queues, queue_for

__all__ = [
    "Batches",
    "close_to_others",
    "copied",
    "encode",
    "find_endpoint",
    "flush_queues",
    "home",
    "make_home",
    "owner_only",
    "queue_for",
    "spool_files",
    "write_private",
]
