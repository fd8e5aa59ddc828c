"""What users ask about: named topics, new ones, and how the agent does on each."""

from whichlayer_evaluators._topics._grouping import NewTopics
from whichlayer_evaluators._topics._report import (
    Coverage,
    Rate,
    TopicReport,
    TopicRow,
    is_frequent,
    report_on,
)
from whichlayer_evaluators._topics._sorting import NO_TOPIC, Topics
from whichlayer_evaluators._topics._stored import topic_report

__all__ = [
    "NO_TOPIC",
    "Coverage",
    "NewTopics",
    "Rate",
    "TopicReport",
    "TopicRow",
    "Topics",
    "is_frequent",
    "report_on",
    "topic_report",
]
