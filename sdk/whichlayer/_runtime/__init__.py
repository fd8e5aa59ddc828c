"""What the runner and the store need of the SDK."""

from whichlayer._runtime.capture import Capture, mute, replay_until_exit
from whichlayer._runtime.recording import Recording

__all__ = ["Capture", "Recording", "mute", "replay_until_exit"]
