"""What users ask about: named topics, new ones, and how the agent does on each."""

from whichlayer_evaluators._live.topics.grouping import NewTopics
from whichlayer_evaluators._live.topics.report import (
    Share,
    TopicCoverage,
    TopicReport,
    TopicRow,
    is_frequent,
)
from whichlayer_evaluators._live.topics.sorting import Topics
from whichlayer_evaluators._live.topics.stored import topic_report

__all__ = [
    "NewTopics",
    "Share",
    "TopicCoverage",
    "TopicReport",
    "TopicRow",
    "Topics",
    "is_frequent",
    "topic_report",
]
