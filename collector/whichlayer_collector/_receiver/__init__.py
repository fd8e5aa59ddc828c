"""The OTLP receiver: requests in, acknowledged once their spans or log records are on disk."""

from whichlayer_collector._receiver.feedback import FEEDBACK_PATH
from whichlayer_collector._receiver.log import LimitedLog
from whichlayer_collector._receiver.receiver import Receiver
from whichlayer_collector._receiver.replies import PROTOBUF, Refusal, refusal_reply

__all__ = ["FEEDBACK_PATH", "PROTOBUF", "LimitedLog", "Receiver", "Refusal", "refusal_reply"]
