"""People's grades of answers, which settle correctness wherever the same answer comes again."""

from whichlayer_evaluators._scoring.grades.file import (
    grade_rows,
    grades_in_file,
    grades_path,
    save_grade_rows,
)
from whichlayer_evaluators._scoring.grades.fingerprint import fingerprint_of
from whichlayer_evaluators._scoring.grades.scales import (
    BUILT_IN,
    CORRECTNESS,
    RUBRIC,
    Scale,
    scale_of,
    word_of,
)
from whichlayer_evaluators._scoring.grades.settling import Grade, Grades, is_gradable, settled

__all__ = [
    "BUILT_IN",
    "CORRECTNESS",
    "RUBRIC",
    "Grade",
    "Grades",
    "Scale",
    "fingerprint_of",
    "grade_rows",
    "grades_in_file",
    "grades_path",
    "is_gradable",
    "save_grade_rows",
    "scale_of",
    "settled",
    "word_of",
]
