"""The records that everything else shares: cases, results, outcomes, trials and rules."""

from whichlayer_evaluators._model.behaviour import may_describe_a_refusal
from whichlayer_evaluators._model.case import (
    CRITERIA,
    Case,
    RecordedAnswer,
    RelevantDoc,
    ToolCall,
    criteria_of,
    has_labels,
    in_scope,
    is_conversation,
    names_a_label,
    references_of,
    request_of,
    says_what_is_right,
    scenario_key,
)
from whichlayer_evaluators._model.errors import InputError
from whichlayer_evaluators._model.exchange import Exchange, Listing, trial_span_id
from whichlayer_evaluators._model.judge_usage import JudgeUsage, by_judge
from whichlayer_evaluators._model.notebook import html_block, html_table, html_text
from whichlayer_evaluators._model.outcome import (
    CAUSES,
    DECIDING,
    DECIDING_IF_FORBIDDEN,
    DEFAULT_COSTS,
    PASSING,
    Bucket,
    Cause,
    Outcome,
    passes,
)
from whichlayer_evaluators._model.proof import Experiment, Gap, Proof, Worth
from whichlayer_evaluators._model.result import (
    PEOPLE,
    Layer,
    Opinion,
    Result,
    Status,
    Support,
    Verdict,
)
from whichlayer_evaluators._model.rules import (
    Rule,
    exceeds,
    figure,
    parse_rule,
)
from whichlayer_evaluators._model.trial import KeptTurn, Trial
from whichlayer_evaluators._model.wording import counted, listed, percentage, shortened

__all__ = [
    "CAUSES",
    "CRITERIA",
    "DECIDING",
    "DECIDING_IF_FORBIDDEN",
    "DEFAULT_COSTS",
    "PASSING",
    "PEOPLE",
    "Bucket",
    "Case",
    "Cause",
    "Exchange",
    "Experiment",
    "Gap",
    "InputError",
    "JudgeUsage",
    "KeptTurn",
    "Layer",
    "Listing",
    "Opinion",
    "Outcome",
    "Proof",
    "RecordedAnswer",
    "RelevantDoc",
    "Result",
    "Rule",
    "Status",
    "Support",
    "ToolCall",
    "Trial",
    "Verdict",
    "Worth",
    "by_judge",
    "counted",
    "criteria_of",
    "exceeds",
    "figure",
    "has_labels",
    "html_block",
    "html_table",
    "html_text",
    "in_scope",
    "is_conversation",
    "listed",
    "may_describe_a_refusal",
    "names_a_label",
    "parse_rule",
    "passes",
    "percentage",
    "references_of",
    "request_of",
    "says_what_is_right",
    "scenario_key",
    "shortened",
    "trial_span_id",
]
