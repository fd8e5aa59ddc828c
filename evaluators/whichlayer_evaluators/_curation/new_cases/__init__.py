"""Making golden cases of conversations: the draft, a person's edits, and the cases in the store."""

from whichlayer_evaluators._curation.new_cases.drafts import (
    CaseDraft,
    draft_of_kept,
    draft_of_trace,
    draft_of_trial,
)
from whichlayer_evaluators._curation.new_cases.files import FORMATS, cases_file
from whichlayer_evaluators._curation.new_cases.form import (
    ActionRow,
    CaseForm,
    document_choices,
    edited,
    form_of,
    why_too_weak,
)
from whichlayer_evaluators._curation.new_cases.from_traffic import MOST_DRAWN, draw_unreviewed
from whichlayer_evaluators._curation.new_cases.kept import (
    KeptCase,
    kept_cases,
    next_unreviewed,
    set_removed,
)
from whichlayer_evaluators._curation.new_cases.saving import (
    CaseConflict,
    Choice,
    rivals_of,
    save_case,
)

__all__ = [
    "FORMATS",
    "MOST_DRAWN",
    "ActionRow",
    "CaseConflict",
    "CaseDraft",
    "CaseForm",
    "Choice",
    "KeptCase",
    "cases_file",
    "document_choices",
    "draft_of_kept",
    "draft_of_trace",
    "draft_of_trial",
    "draw_unreviewed",
    "edited",
    "form_of",
    "kept_cases",
    "next_unreviewed",
    "rivals_of",
    "save_case",
    "set_removed",
    "why_too_weak",
]
