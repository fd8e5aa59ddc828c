"""Running an agent again on a stored run's evidence, as it was or with a layer corrected."""

from whichlayer_evaluators._replay._archive import Archive
from whichlayer_evaluators._replay._correction import Correction, Part
from whichlayer_evaluators._replay._foreign import served_and_live, vetted
from whichlayer_evaluators._replay._player import Player
from whichlayer_evaluators._replay._replayer import Replay, Replayer, Request

__all__ = [
    "Archive",
    "Correction",
    "Part",
    "Player",
    "Replay",
    "Replayer",
    "Request",
    "served_and_live",
    "vetted",
]
