"""What a trace holds for the checks of its answer."""

import re

from whichlayer import Document
from whichlayer_collector import Ending, StepKind, Trace
from whichlayer_evaluators._result import Result
from whichlayer_evaluators._text import sentences
from whichlayer_evaluators._verifier._claims import abstains, is_question

_ASKS = re.compile(
    r"(?:who|what|when|where|which|why|how|is|are|was|were|do|does|did|can|could|will|would|should"
    r"|has|have|tell|explain|confirm)\b",
    re.IGNORECASE,
)


def unanswered(trace: Trace) -> Result | None:
    """The result of a check that needs the answer's text, where there is none."""
    if trace.ending._is_failure:
        return Result.skipped("the agent crashed")
    if trace.content_hidden:
        return Result.error("the answer's text was withheld or not recorded")
    if trace.answer is None:
        if trace.gap and not trace.escalated:
            return Result.error(f"the answer is missing: {trace.gap}")
        return Result.skipped("there is no answer")
    return None


def ids_only(trace: Trace) -> Result | None:
    """The skip for an answers file that names its documents and does not quote them."""
    if trace.reported and trace.documents and all(d.text is None for d in trace.documents):
        return Result.skipped("the documents have no text", needs="text in the documents column")
    return None


def handed_off(trace: Trace) -> bool:
    """Whether the agent escalated: as recorded, or else by the words of its answer."""
    if trace.escalated is not None:
        return trace.escalated
    return abstains(trace.answer or "", citable(trace))


def citable(trace: Trace) -> tuple[Document, ...]:
    """What was retrieved, reranked or declared, with repeats."""
    reranked = (doc for step in trace.steps_of(StepKind.RERANK) for doc in step.documents or ())
    return (*trace.documents, *reranked, *trace.given)


def evidence_of(trace: Trace) -> tuple[Document, ...]:
    """Every text that the agent had, once: documents, tools' results and what the user stated."""
    found = list(citable(trace))
    for step in trace.steps_of(StepKind.TOOL):
        if step.ending is not Ending.OK:
            continue
        if step.read_only is not True:
            found.append(Document(None, f"done: {step.name.replace('_', ' ')}", source=step.source))
        if step.documents == () and step.output in (None, "", "[]", "{}", "null"):
            # An empty result supports "there are no payouts for M-4821".
            asked = " ".join(str(value) for value in (step.arguments or {}).values())
            said = (
                f"no {step.name} found{' for ' if asked.strip() else ''}{asked.strip()} (0 results)"
            )
            found.append(Document(None, said, source=step.source))
        elif step.output and (step.documents is None or step.output.startswith("{")):
            # An object may hold more than its rows, such as a total.
            found.append(Document(None, step.output, source=step.source))
    turns = [turn.content for turn in trace.history if turn.role == "user"]
    for turn in (*turns, trace.question or ""):
        stated = [
            sentence.text
            for sentence in sentences(turn)
            if not is_question(sentence.text) and not _ASKS.match(sentence.text)
        ]
        found.append(Document(None, "\n".join(stated), source="user"))
    unique = {(doc.id, doc.text): doc for doc in found if doc.text and doc.text.strip()}
    return tuple(unique.values())


def conversation(trace: Trace) -> str:
    """The earlier turns and the question, which tell a verifier what is being talked about."""
    return "\n".join([*(turn.content for turn in trace.history), trace.question or ""])


def lost_evidence(trace: Trace) -> str | None:
    """Why the agent may have had evidence that the trace does not show."""
    if trace.gap:
        return trace.gap
    for step in trace.lookups:
        if step.truncated:
            return f"the result of '{step.name}' was cut to fit"
        if step.ending is Ending.OK and step.documents is None and step.output is None:
            return f"the result of '{step.name}' was not recorded"
    documents = citable(trace)
    with_text = {document.id for document in documents if document.text is not None}
    if any(doc.text is None and (doc.id is None or doc.id not in with_text) for doc in documents):
        return "some documents were recorded without their text"
    return None
