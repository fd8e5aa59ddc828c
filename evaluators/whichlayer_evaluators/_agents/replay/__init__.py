"""Running an agent again on a stored run's evidence, as it was or with a layer corrected."""

from whichlayer_evaluators._agents.replay.archive import Archive
from whichlayer_evaluators._agents.replay.correction import Correction, Part
from whichlayer_evaluators._agents.replay.foreign import served_and_live, vetted
from whichlayer_evaluators._agents.replay.player import Player
from whichlayer_evaluators._agents.replay.replayer import Replay, Replayer, ReplayRequest

__all__ = [
    "Archive",
    "Correction",
    "Part",
    "Player",
    "Replay",
    "ReplayRequest",
    "Replayer",
    "served_and_live",
    "vetted",
]
