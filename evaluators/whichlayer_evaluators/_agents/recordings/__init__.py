"""Recording what retrievers and tools gave, exactly enough to give it again in its own types."""

from whichlayer_evaluators._agents.recordings.freezing import InexactError
from whichlayer_evaluators._agents.recordings.masking import masked_recording
from whichlayer_evaluators._agents.recordings.playback import RecordedCall, read_recording
from whichlayer_evaluators._agents.recordings.recorder import Recorder

__all__ = [
    "InexactError",
    "RecordedCall",
    "Recorder",
    "Tape",
    "masked_recording",
    "masked_tape",
    "read_recording",
]

# The names that the runner imports.
Tape, masked_tape = Recorder, masked_recording
