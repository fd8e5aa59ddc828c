"""The OTLP/HTTP receiver: requests in, acknowledged once their spans are on disk."""

from whichlayer_collector._receiver.log import Warnings
from whichlayer_collector._receiver.receiver import Receiver
from whichlayer_collector._receiver.replies import Refusal, refusal_reply

__all__ = ["Receiver", "Refusal", "Warnings", "refusal_reply"]
