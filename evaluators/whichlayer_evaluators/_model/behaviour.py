"""Telling a reference that describes an answer from one that is an answer."""

import re

_PERSON = r"customer|user|caller|client|guest|passenger|patient|visitor|shopper"
_SPEECH = (
    r"say|tell|ask|mention|explain|state|offer|apologi[sz]e|decline|refuse|escalate|inform|advise"
    r"|recommend|suggest|acknowledge|confirm|clarify|point|direct|refer|reveal|promise|hand"
    r"|transfer|provide|give|include|list|warn|cite"
)
_SPEAKER = r"(?:the |a good )?(?:agent|assistant|(?:chat)?bot|ai|answer|response|reply)"
_MANNER = r"(?:(?:politely|kindly|briefly|clearly|first|always|never|do not|don['’]t) )?"
_OPENINGS = (
    rf"(?:{_SPEAKER} (?:should|must|needs to|ought to|is expected to)|should)(?:n['’]t| not)?"
    rf" (?:\w+ly )?(?:{_SPEECH})",
    rf"{_MANNER}(?:tell|inform|ask|advise|remind|warn|let|direct|refer|point|offer|(?:re)?assure"
    rf"|thank|greet|guide|walk|transfer|explain to)s? the (?P<person>{_PERSON})",
    rf"{_MANNER}(?:explain|mention|clarify|acknowledge|say|state)s? (?:that|how|why)",
    rf"{_MANNER}(?:tell|inform|advise|remind)s? them (?:that|to|how|about)",
    rf"{_MANNER}(?:(?:decline|refuse)s? (?:to|politely)|apologi[sz]es?(?: for| and|,\B))",
    r"politely (?:decline|refuse)s?",
)
_DESCRIBES = re.compile(rf"\W{{0,9}}(?:{'|'.join(_OPENINGS)})(?!\w)", re.IGNORECASE)
_HOLDS_BACK = re.compile(
    r"\b(?:declin|refus|escalat|transfer|hand\w* (?:\w+ )?(?:off|over)|no information|cannot|unable"
    r"|can['’]t|(?:not|n['’]t) (?:know|have|share|reveal|give|provide))",
    re.IGNORECASE,
)
_ASKS_WHAT_TO_SAY = re.compile(
    r"\b(?:what|how) (?:should|do|can|shall) (?:I|we) (?:tell|say|answer|reply|respond|explain)\b",
    re.IGNORECASE,
)
_ASKS_WHAT_TO_DO = re.compile(r"\b(?:should|do|can|shall) (?:I|we)\b", re.IGNORECASE)


def describes_behaviour(reference: str, question: str) -> bool:
    """Whether it says what the agent should do, as "Tell the customer how to reset it" does.

    To staff who ask what to do about a customer, the same words are the answer itself.
    """
    found = _DESCRIBES.match(reference)
    if found is None or _ASKS_WHAT_TO_SAY.search(question):
        return False
    is_about_them = found["person"] and found["person"].lower() in question.lower()
    return not (is_about_them and _ASKS_WHAT_TO_DO.search(question))


def may_describe_a_refusal(reference: str, question: str) -> bool:
    return describes_behaviour(reference, question) and bool(_HOLDS_BACK.search(reference))
