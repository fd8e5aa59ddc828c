"""LLM judges."""

from whichlayer_evaluators._scoring.judges.delimiters import DATA_RULE, delimited
from whichlayer_evaluators._scoring.judges.grading import (
    TOP_RELEVANCE,
    LetterGrade,
    PassOrFail,
    RubricGrade,
    answer_block,
    grade_answer,
    grade_results,
    label_blocks,
    question_blocks,
    worked_examples,
)
from whichlayer_evaluators._scoring.judges.panel import (
    Panel,
    PanelError,
    Vote,
    about,
    own_model_warning,
)
from whichlayer_evaluators._scoring.judges.prompts import (
    Prompt,
    instructions_for,
    prompt_for,
    rubric_prompt,
)
from whichlayer_evaluators._scoring.judges.support import Query, judge_claims

__all__ = [
    "DATA_RULE",
    "TOP_RELEVANCE",
    "LetterGrade",
    "Panel",
    "PanelError",
    "PassOrFail",
    "Prompt",
    "Query",
    "RubricGrade",
    "Vote",
    "about",
    "answer_block",
    "delimited",
    "grade_answer",
    "grade_results",
    "instructions_for",
    "judge_claims",
    "label_blocks",
    "own_model_warning",
    "prompt_for",
    "question_blocks",
    "rubric_prompt",
    "worked_examples",
]
