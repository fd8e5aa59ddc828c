"""What users ask about: named topics, new ones, and how the agent does on each."""

from whichlayer_evaluators._topics._grouping import NewTopics
from whichlayer_evaluators._topics._sorting import NO_TOPIC, Topics

__all__ = ["NO_TOPIC", "NewTopics", "Topics"]
