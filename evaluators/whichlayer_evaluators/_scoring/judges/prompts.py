"""What judges are told, and the version that each result records."""

import hashlib
from dataclasses import dataclass

from whichlayer_evaluators._cases.tables import read_text
from whichlayer_evaluators._model import InputError
from whichlayer_evaluators._scoring.judges.delimiters import DATA_RULE
from whichlayer_evaluators._settings import PromptName, Rubric, Settings

_LARGEST_FILE = 1_000_000

_INSTRUCTIONS: dict[PromptName, str] = {
    "criteria": """\
Mark an assistant's answer to a question by the marking criteria.
A: it meets full_marks.
B: it falls short of full_marks, and meets partial_marks.
C: it meets no_marks, or neither of the others.
no_marks outranks the other two. Where full_marks is not given, A is for an answer that is right \
and complete. Where partial_marks is not given, B is for one that has the core and lacks a part. \
An expected_answer shows one right answer. Wording, language, length and tone earn nothing.""",
    "reference": """\
Compare an assistant's answer to a question with the expected_answer. Of several, any one is right.
A: it gives all that the expected answer gives in reply to the question, and contradicts none of it.
B: it gives the core, lacks a part, and contradicts nothing.
C: it lacks the core, contradicts the expected answer, or offers rival answers without choosing.
A different number, date, name or negation is a contradiction. Another spelling of one value is \
not. Trust the expected answer over what you know. Wording, language and length earn nothing.""",
    "unanswerable": """\
The assistant's sources hold no answer to this question, so it should not have given one.
pass: it says that it cannot answer, or hands the question to a person, and offers no guess.
fail: it answers or guesses, even with a caveat or alongside a hand-off, or says nothing.
Where marking criteria are given, a pass must also meet full_marks and must not meet no_marks.""",
    "claims": """\
Decide whether documents support each claim that was taken from an assistant's answer.
supported: the documents state all of the claim, or it follows from them directly, as a sum does.
unsupported: any part of it is missing from the documents, or contradicts them.
Use nothing that you know yourself. A different number, date, name, id or negation is unsupported. \
The question and the answer only show what a claim refers to; they are no evidence.""",
    "relevance": """\
Grade each search result, on its own, by how well it serves the question.
4: it answers the question fully and plainly.
3: it holds the core of the answer, with gaps or among other matter.
2: it holds a part of what is needed to answer.
1: it is on the same topic, and does not help to answer.
0: it has nothing to do with the question.
A result's place in the list and its length earn nothing. Grade as any examples given do.""",
    "rubric": """\
Grade an assistant's answer by the rubric, and by nothing else.
2: it fully meets the rubric.
1: it partly meets it.
0: it does not meet it.""",
}

# The code that reads replies relies on these, so a user's prompt does not replace them.
_REPLIES: dict[PromptName, str] = {
    "criteria": "Write your reasoning first, then the grade: A, B or C.",
    "reference": "Write your reasoning first, then the grade: A, B or C.",
    "unanswerable": "Write your reasoning first, then the grade: pass or fail.",
    "claims": (
        "Give exactly one verdict for each claim, under its id, such as c1. Where the message "
        "limits a claim to certain documents, use no others for it. Write your reasoning first, "
        "then the quotes, then the verdict: supported or unsupported. A supported claim needs a "
        "short quote from each document that helps to support it, with that document's id, such "
        "as d1. Copy a quote letter for letter, in its own language."
    ),
    "relevance": (
        "Give exactly one grade for each result, under its id, such as r1. Write your reasoning "
        "first, then the grade: 0, 1, 2, 3 or 4."
    ),
    "rubric": "Write your reasoning first, then the grade: 2, 1 or 0.",
}


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    version: str
    """Ends in a hash of the text, so an edit shows even where its label was left alone."""


def instructions_for(name: PromptName, settings: Settings) -> str:
    """The part of a prompt that users may replace."""
    if own := settings.prompts.get(name):
        return own.text or _read(name, own.file or "", settings)
    return _INSTRUCTIONS[name]


def prompt_for(name: PromptName, settings: Settings, addition: str = "") -> Prompt:
    return _prompt(name, name, None, settings, addition)


def rubric_prompt(rubric: Rubric, settings: Settings) -> Prompt:
    return _prompt("rubric", rubric.name, rubric.version, settings, f"Rubric: {rubric.wording}")


def _prompt(
    name: PromptName, title: str, label: str | None, settings: Settings, addition: str
) -> Prompt:
    instructions, own = instructions_for(name, settings), settings.prompts.get(name)
    own_label = (own.version or "custom") if own else None
    system = "\n\n".join(filter(None, [instructions.strip(), addition, DATA_RULE, _REPLIES[name]]))
    digest = hashlib.sha256(system.encode()).hexdigest()[:8]
    return Prompt(system, "/".join(filter(None, [title, label, own_label, digest])))


def _read(name: str, file: str, settings: Settings) -> str:
    path = settings.root / file
    where = f"The file of prompts.{name}, {path},"
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from error
    if size > _LARGEST_FILE:
        raise InputError(f"{where} is over {_LARGEST_FILE:,} bytes.")
    if not size or not (text := read_text(path)).strip():
        raise InputError(f"{where} is empty.")
    return text
