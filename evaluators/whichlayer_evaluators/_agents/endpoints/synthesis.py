"""Answering from a search's results with one fixed prompt, so that only the search differs."""

from collections.abc import Sequence

from pydantic import BaseModel

from whichlayer import Document
from whichlayer_evaluators._model import Case, JudgeUsage, by_judge
from whichlayer_evaluators._scoring.judges import DATA_RULE, delimited
from whichlayer_evaluators._scoring.judges.client import JudgeClient, metered

_PROMPT = (
    "Answer the question briefly, from the numbered search results alone. End each sentence with"
    " the number of the result that supports it, as in [2]. If the results do not hold the answer,"
    ' say only "I don\'t have that information."'
)
_LONGEST_RESULT = 8000


class Synthesis(BaseModel):
    answer: str


def synthesize(
    model: JudgeClient, prompt: str | None, case: Case, documents: Sequence[Document], trial: int
) -> tuple[str, JudgeUsage]:
    """The answer and what it took. Raises as `JudgeClient.ask` does."""
    blocks = [delimited("turn", f"{turn.role}: {turn.content}") for turn in case.history]
    blocks.append(delimited("question", case.question))
    for rank, document in enumerate(documents, 1):
        about = (document.metadata.get(key) for key in ("title", "url", "date"))
        lines = filter(None, [f"[{rank}]", *about, (document.text or "")[:_LONGEST_RESULT]])
        blocks.append(delimited("result", "\n".join(lines)))
    system = f"{prompt or _PROMPT}\n\n{DATA_RULE}"
    with metered() as used:
        reply = model.ask(system, "\n\n".join(blocks), Synthesis, repeat=trial)
    return reply.answer, by_judge(used)[0]
