"""Sentences in which the agent tells what its own calls did.

The model wrote a call's arguments, so they can support such a sentence and no other.
"""

import re
from collections.abc import Iterator
from enum import Enum

import orjson

from whichlayer import Document
from whichlayer_collector import Step, StepKind, Trace
from whichlayer_evaluators._scoring.text import skim, word_set

_MEANWHILE = r"(?: (?:now|just|already|also|\w+ly|gone ahead and|went ahead and))*"
_PAST = r"\w+ed|sent|made|put|paid|set|reset|sold|bought|given|taken|done"
_DONE = re.compile(
    rf"\b(?:I(?:['’]ve| have)?|we(?:['’]ve| have)|(?:has|have|['’]s|['’]ve){_MEANWHILE} been"
    rf"|(?:is|are) now|(?:was|were|is|are)(?= successfully)){_MEANWHILE} (?P<verb>{_PAST})\b",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(r"\b(?:once|if|when|after|until|unless|before|whether|not|no|none)\b", re.I)
_CHANGES = re.compile(
    r"cancell?ed|refunded|deleted|(?:re)?booked|reset|closed|updated|changed|modified|submitted"
    r"|(?:re)?scheduled|credited|waived|emailed|exchanged|returned|issued|processed|initiated"
    r"|(?:up|down)graded|charged|placed"
)
_READS = re.compile(r"searched|looked|checked|queried|reviewed|verified|located|noticed|confirmed")
_ONLY_LOOKED = re.compile(
    rf"I(?:['’]ve| have)?{_MEANWHILE} (?:searched|looked|checked|queried)\b"
    r"(?!.*(?:[,:;]|\b(?:and|that|is|are)\b))",
    re.IGNORECASE,
)
_LOOKED_UP = re.compile(rf"I(?:['’]ve| have)?{_MEANWHILE} (searched|looked|checked|verified)\b")
_CAME_TO_NOTHING = re.compile(
    r"(?:\bnot|n['’]t|\bcannot|\bunable to)(?: \w+){0,3} (?:found|find|locate\w*|exists?|match\w*"
    r"|recogni[sz]\w+|valid|through|process\w*|complet\w+)\b|\b(?:no|nothing|invalid|unknown|failed"
    r"|declined|rejected|error|unsuccessful)\b",
    re.IGNORECASE,
)
_DONE_CUE = word_set("i we been now successfully")
_FAILURE_CUE = word_set(
    "not unable no nothing invalid unknown failed declined rejected error unsuccessful"
)
"""Each match of those patterns has one of these words, which are quicker to look for."""
_SHORT_RESULT = 200


class CallAccount(Enum):
    """What a sentence says of a call."""

    DID = "it changed something"
    LOOKED = "it looked something up"
    FAILED = "it failed, or found nothing"


def account_in(claim: str) -> CallAccount | None:
    if _ONLY_LOOKED.match(claim):
        return CallAccount.LOOKED
    if (verb := said_to_be_done(claim)) and not _READS.fullmatch(verb):
        return CallAccount.DID
    is_failure = _has_cue(claim, _FAILURE_CUE) and _CAME_TO_NOTHING.search(claim)
    return CallAccount.FAILED if is_failure else None


def _has_cue(sentence: str, cues: frozenset[str]) -> bool:
    return not cues.isdisjoint([token.key for token in skim(sentence)])


def said_to_be_done(sentence: str) -> str | None:
    """The verb of "I have cancelled it" or "It has been cancelled", in lower case."""
    done = _DONE.search(sentence) if _has_cue(sentence, _DONE_CUE) else None
    if done is None or _SUPPOSED.search(sentence[: done.start()].rpartition(",")[2]):
        return None
    return done["verb"].lower()


def says_a_change(sentence: str) -> str | None:
    """As `said_to_be_done`, for the verbs that only a write can make true."""
    verb = said_to_be_done(sentence)
    return verb if verb and _CHANGES.fullmatch(verb) else None


def calls_of(trace: Trace) -> tuple[Step, ...]:
    return (*(trace._earlier.calls if trace._earlier else ()), *trace.lookups)


def may_have_written(step: Step) -> bool:
    is_write = step.kind is StepKind.TOOL and step.read_only is not True
    return is_write and not step.ending._is_failure


def accounts_of(trace: Trace, account: CallAccount) -> Iterator[Document]:
    """The calls that a sentence of this kind may be about, with their arguments."""
    for step in calls_of(trace):
        name = step.name.replace("_", " ")
        asked = " ".join(map(str, (step.arguments or {}).values())) or step.query or ""
        text = None
        if not asked or (step.kind is not StepKind.TOOL and account is not CallAccount.LOOKED):
            continue
        if account is CallAccount.LOOKED:
            text = f"searched, looked up and checked: {name} for {asked}"
        elif account is CallAccount.DID and may_have_written(step):
            call = {"done successfully": name, "arguments": dict(step.arguments or {})}
            text = orjson.dumps(call, default=str).decode()
        elif account is CallAccount.FAILED and step.ending._is_failure:
            text = f"{name} for {asked} failed: {step.error}"
        elif account is CallAccount.FAILED and is_empty(step):
            text = f"no {step.name} found for {asked} (0 results)"
        elif account is CallAccount.FAILED and len(step.output or "") <= _SHORT_RESULT:
            text = f"{name} for {asked}: {step.output}" if _is_refusal(step.output or "") else None
        if text:
            yield Document(None, text, source=step.source)


def is_empty(step: Step) -> bool:
    return step.documents == () and step.output in (None, "", "[]", "{}", "null")


def _is_refusal(result: str) -> bool:
    return bool(_CAME_TO_NOTHING.search(result.replace("_", " ")) or "false" in result)


def never_done(claim: str, trace: Trace, reported: list[str]) -> str | None:
    """The change that the claim says was made, where no call made one and nothing `reported` it."""
    if (verb := says_a_change(claim)) is None:
        return None
    if any(may_have_written(step) and not step._hands_off for step in calls_of(trace)):
        return None
    return None if any(verb[:-3] in text and _says(text, verb) for text in reported) else verb


def made_no_lookup(trace: Trace) -> bool:
    """Whether the agent had tools, and neither a step nor its memory shows that it used one."""
    is_unknown = trace.reported or trace.gap or (trace.history and not trace._earlier)
    return trace.has_lookups and not (is_unknown or trace.given or calls_of(trace))


def says_it_looked(talk: str) -> str | None:
    """The verb of "I have verified your identity"."""
    looked = _LOOKED_UP.match(talk)
    return looked[1] if looked else None


def _says(text: str, verb: str) -> bool:
    return bool(re.search(rf"(?<![a-z]){verb[:-3]}\w{{0,2}}{verb[-2:]}(?![a-z])", text))
