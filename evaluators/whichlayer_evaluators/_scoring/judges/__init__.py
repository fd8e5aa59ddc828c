"""LLM judges."""

from whichlayer_evaluators._scoring.judges.client import JudgeError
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
from whichlayer_evaluators._scoring.judges.judge import Judge, settings_of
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
from whichlayer_evaluators._scoring.judges.user_checks import run_with_judges

__all__ = [
    "DATA_RULE",
    "TOP_RELEVANCE",
    "Judge",
    "JudgeError",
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
    "run_with_judges",
    "settings_of",
    "worked_examples",
]
