"""Recording what retrievers and tools gave, exactly enough to give it again in its own types."""

from whichlayer_evaluators._agents.recordings.freezing import InexactError
from whichlayer_evaluators._agents.recordings.masking import masked_tape
from whichlayer_evaluators._agents.recordings.playback import Recorded, read_tape
from whichlayer_evaluators._agents.recordings.recorder import Tape

__all__ = ["InexactError", "Recorded", "Tape", "masked_tape", "read_tape"]
