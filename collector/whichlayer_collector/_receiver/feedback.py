"""The body of a POST of feedback. It becomes spans, and is masked and stored as the SDK's are."""

import time
from collections.abc import Mapping
from typing import Self

from whichlayer_collector._otlp import (
    OtlpError,
    Signal,
    encode_feedback,
    feedback_from_json,
    split_request,
)
from whichlayer_collector._receiver.body import Body
from whichlayer_collector._receiver.limits import Parsed
from whichlayer_collector._receiver.replies import JSON, Refusal, media_type

FEEDBACK_PATH = "/v1/feedback"
_MOST_BYTES = 2**20


class FeedbackBody(Body):
    __slots__ = ()

    @classmethod
    def announced(cls, signal: Signal, headers: Mapping[str, str], limit: int) -> Self:
        if (media := media_type(headers)) != JSON:
            raise Refusal(415, f"the Content-Type of feedback must be {JSON}, not {media!r}")
        return super().announced(signal, headers, min(limit, _MOST_BYTES))

    def check_size(self, size: int) -> None:
        if size > self.limit:
            raise Refusal(
                413,
                f"the feedback is over {self.limit / 2**20:g} MiB, packed or unpacked. "
                "Send less at a time.",
            )

    def parse(self, unpacked: bytes) -> Parsed:
        try:
            request = encode_feedback(feedback_from_json(unpacked, time.time_ns()))
        except OtlpError as error:
            raise Refusal(400, str(error)) from None
        return Parsed(split_request(request, self.signal), len(request))
