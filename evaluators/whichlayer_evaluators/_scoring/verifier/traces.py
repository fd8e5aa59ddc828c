"""What a trace holds for the checks of its answer."""

import re
from collections.abc import Iterator

from whichlayer import Document
from whichlayer_collector import Ending, Step, StepKind, Trace
from whichlayer_collector._dialects import REMEMBERED
from whichlayer_evaluators._model import Result
from whichlayer_evaluators._scoring.text import sentences
from whichlayer_evaluators._scoring.verifier.accounts import is_empty
from whichlayer_evaluators._scoring.verifier.claim_splitting import abstains
from whichlayer_evaluators._scoring.verifier.evidence import SYSTEM_PROMPT, USER
from whichlayer_evaluators._scoring.verifier.latest import Latest
from whichlayer_evaluators._scoring.verifier.talk import is_question

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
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
    earlier = trace._earlier.documents if trace._earlier else ()
    named = (document for document in earlier if document.id is not None)
    return (*trace.documents, *reranked, *trace.given, *named)


def evidence_of(trace: Trace) -> tuple[Document, ...]:
    """Every text that the agent had, once: documents, tools' results, its prompt, earlier turns."""
    latest = Latest()
    for document in from_history(trace) if trace._earlier is None else trace._earlier.documents:
        latest.add([document])
    before = len(latest.documents)
    for turn in trace.turns or (trace,):
        add_evidence(turn, latest)
    prompts = (Document(None, text, source=SYSTEM_PROMPT) for text in trace.instructions)
    found = (*latest.documents[before:], *latest.documents[:before], *prompts)
    return tuple({(d.id, d.text): d for d in found if d.text and d.text.strip()}.values())


def from_history(trace: Trace) -> Iterator[Document]:
    """The messages that were given as history. A tool call's arguments are not among them."""
    for turn in trace.history:
        if turn.role == "user":
            yield _stated(turn.content)
        else:
            source = SYSTEM_PROMPT if turn.role == "system" else turn.name or turn.role
            yield Document(None, turn.content, source=source)


def add_evidence(turn: Trace, latest: Latest) -> None:
    """What one turn brought, in the order that it came."""
    remembered = [document for document in turn.given if document.source == REMEMBERED]
    for document in remembered:
        latest.add([document])
    for step in turn.steps:
        if step.kind is StepKind.TOOL and step.read_only is False and step.ending is Ending.OK:
            latest.wrote(step.arguments or {})
        latest.add([*(step.documents or ()), *_beside_the_rows(step)])
    latest.add(document for document in turn.given if document.source != REMEMBERED)
    latest.add([_stated(turn.question or "")])


def _beside_the_rows(step: Step) -> Iterator[Document]:
    if step.kind is not StepKind.TOOL:
        return
    name = step.name.replace("_", " ")
    if step.ending is Ending.ERROR:
        yield Document(None, f"{name} failed: {step.error}", source=step.source)
    if step.ending is not Ending.OK:
        return
    if step.read_only is not True:
        yield Document(None, f"done: {name}", source=step.source)
    if not is_empty(step) and step.read_only is not False:
        # Rows that came back for a day are of that day, though they seldom say so.
        days = (str(v) for v in (step.arguments or {}).values() if _DAY.fullmatch(str(v)[:11]))
        yield from (
            Document(None, f"{name}: {day}", source=step.source) for day in days if step.documents
        )
    if is_empty(step):
        yield Document(None, f"no {step.name} found (0 results)", source=step.source)
    elif step.output and (step.documents is None or step.output.startswith("{")):
        # An object may hold more than its rows, such as a total.
        yield Document(None, step.output, source=step.source)


def _stated(message: str) -> Document:
    """What a user asserts. What they only ask is no evidence."""
    said = (sentence.text for sentence in sentences(message))
    stated = [text for text in said if not is_question(text) and not _ASKS.match(text)]
    return Document(None, "\n".join(stated), source=USER)


def conversation(trace: Trace) -> str:
    """The earlier turns and the question, which tell a verifier what is being talked about."""
    # An agent that repeats its own invention must not find it here.
    turns = (t for t in trace.history if t.role == "user" or trace._earlier is None)
    return "\n".join([*(turn.content for turn in turns), trace.question or ""])


def lost_evidence(trace: Trace) -> str | None:
    """Why the agent may have had evidence that the trace does not show."""
    if trace.gap:
        return trace.gap
    if trace._earlier and trace._earlier.lost:
        return trace._earlier.lost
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
