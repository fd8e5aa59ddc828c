"""Clauses in which the agent says that it cannot tell, or hands off."""

import re
from functools import lru_cache

from whichlayer_evaluators._scoring.text import skim, word_set
from whichlayer_evaluators._scoring.verifier.languages import LANGUAGES
from whichlayer_evaluators._scoring.verifier.phrases import SOURCES, any_of
from whichlayer_evaluators._scoring.verifier.refusal_grammar import Language, folded

_NOT = r"(?: not|n't|not)"
_ADVERB = r"(?: (?:\w+ly|still|just|also|yet))?"
_KNOWLEDGE = r"(?:information|info|details?|data|answers?|mention|knowledge|evidence)"
_HELP = (
    r"(?:find|locate|answer|say|tell|help|assist|confirm|determine|verify|provide|give|advise"
    r"|explain|access|comment|recommend|see|know|identify|do (?:that|this)|be sure|share|retrieve"
    r"|look (?:\w+ ){0,2}(?:up|into)|check|pull up|fetch|track down|speak to|speculate)"
)
_SOURCES = (
    rf"(?:{SOURCES}|(?:the|our|my|these) (?:\w+ )?(?:docs|help cent(?:er|re)|faqs?|materials?"
    r"|resources)|the (?:retrieved|provided|available|given) (?:data|content|results))"
)
_PERSON = (
    r"(?:colleague|human|person|specialist|agent|team|support|someone|representative|expert"
    r"|supervisor|manager|operator|staff|advis[eo]r)"
)

_ABSTENTION = any_of(
    rf"\bI{_ADVERB} (?:do|did){_NOT}{_ADVERB} (?:have|know|see|find|possess)\b",
    rf"\bwe{_ADVERB} (?:do|did){_NOT} (?:know|(?:have|find) (?:\w+ ){{0,3}}{_KNOWLEDGE})\b",
    rf"\bI{_ADVERB} (?:can ?not|can't|could{_NOT}|have{_NOT} (?:found|been able to)){_ADVERB}"
    rf" (?:{_HELP}|any)",
    rf"\bwe (?:can ?not|can't|could{_NOT}) (?:find|answer|determine|help with)\b",
    rf"(?:^\W?|, |\b(?:I(?:'m| am| was)|it is){_ADVERB} )(?:unable|not able) to {_HELP}",
    rf"\bI was{_NOT} able to {_HELP}|\b(?:we are|we're|we were) unable to (?:find|answer)",
    rf"(?:^|\bI(?:'m| am){_ADVERB} )(?:not{_ADVERB} (?:sure|certain|aware)|unsure|unaware)\b",
    r"\bI (?:neither have|have no|found no|found nothing|lack|see no)\b",
    r"^(?:no idea|unknown|no answer|empty response|n/a|don't know)\W*$",
    r"(?:^|\bthere(?:'s| is| are| was) )(?:no|not enough|insufficient) (?:\w+ ){0,2}"
    r"(?:information|info|mention|answer)\b(?! (?:is|will be|was) (?!found|available|provided))",
    rf"\bthere (?:is|was)n't (?:any|enough) (?:\w+ )?{_KNOWLEDGE}",
    r"^(?:no (?:\w+ )?(?:results?|documents?|matches)|nothing(?: relevant)?) (?:w\w+ )?found",
    rf"\b{_SOURCES} (?:do|does|did){_NOT}{_ADVERB} (?:say|mention|specify|state|cover|answer"
    rf"|address|discuss|go into|talk about|explain|indicate"
    rf"|(?:contain|provide|include|have|give|offer)"
    rf" (?:\w+ ){{0,3}}(?:{_KNOWLEDGE}|that|this|instructions|specific|any))\b",
    rf"\b{_SOURCES} (?:that )?(?:I|we) (?:\w+ ){{1,3}}(?:do|does){_NOT}"
    r" (?:cover|say|answer|mention)",
    rf"\b(?:none of|nothing in) {_SOURCES} (?:say|mention|cover|answer|contain|address)",
    r"(?:\bnot|n't) (?:explicitly|specifically) (?:mentioned|stated|specified)\W*$",
    rf"(?:\bnot|n't|\bnone){_ADVERB}"
    r" (?:mentioned|specified|stated|covered|provided|available|found)"
    rf" (?:in|by) {_SOURCES}(?:\W*$|,)",
    rf"\b(?:that|this|the)(?: requested)? information(?: you(?:'re| are)? \w+(?: for| about)?)?"
    rf" (?:is|was){_NOT} (?:available|provided|in {_SOURCES})(?! to )",
    rf"\b(?:that|this|it)(?:'s not| is{_NOT}) something (?:that )?I (?:can|have|know|am able)",
    rf"\b{_SOURCES} (?:(?:has|have|contains?|gives?|provides?|makes?) no (?:\w+ )?{_KNOWLEDGE}"
    r"|says? nothing|(?:is|are) silent)",
    r"\b(?:that|this|it|question) (?:can ?not|can't) be (?:answered|determined)",
    r"\b(?:it is|it's) (?:not possible|impossible) to (?:answer|determine|say|tell)",
    r"\b(?:not possible|impossible) to (?:give|provide) (?:\w+ ){1,3}answer\b",
    r"\banswer (?:can ?not|can't) be (?:given|provided|found)\b",
    r"\b(?:outside|beyond) (?:of )?(?:my (?:\w+ )?(?:knowledge|scope|expertise|remit|abilit)"
    rf"|what I(?: can| know|'m able| am able)|the scope of (?:{_SOURCES}|what I|my ))",
    rf"\b(?:I|we|let me)(?:'ll|'m|'ve| will| am| have)?(?: \w+ to| now)?"
    rf" (?:pass|hand|forward|transfer|connect|refer|rout|send|ask|put)\w*"
    rf" (?:\w+ ){{0,6}}{_PERSON}\b",
    r"\b(?:I(?:'ll| will)|let me) (?:get|bring in|loop in) (?:an?|one of)"
    rf" (?:\w+ ){{0,2}}{_PERSON}",
    r"\b(?:I|we|let me)(?:'ll|'m|'ve| will| am| have)?(?: \w+ to)? escalat",
    rf"^(?:passing|transferring|connecting|escalating|handing) (?:you|this)"
    rf" (?:\w+ ){{0,4}}{_PERSON}",
    rf"^(?:they|it) (?:do|does|did){_NOT}{_ADVERB} (?:say|mention|specify)\b",
    r"मुझे नहीं पता|जानकारी नहीं है",
)
"""Found anywhere in a clause."""

_ABSTENTION_CUE = word_set(
    """t not cannot nothing no none i we me my insufficient unable unsure unaware unknown impossible
    outside beyond silent empty passing transferring connecting escalating handing n"""
)
"""Every English abstention has one of these words. They spare most clauses the slow search."""

_GUESS = re.compile(
    r"(?:[,;:(]| and| so) ?(?:(?:it|they|that)(?:'s|'re| is| are)? )?(?:probably|(?:most )?likely"
    r"|maybe|perhaps|possibly|presumably|usually|typically|my (?:best )?guess|I(?:'d| would)? guess"
    r"|(?:around|about|roughly|approximately) \W?\d)",
    re.IGNORECASE,
)

_PROMISE = re.compile(r"(?<!feel )(?<!toll-)\bfree\b|\bguarantee", re.IGNORECASE)

_AFTER_ABSTENTION = any_of(
    r"\b(?:(?:contact|consult)(?:ing)?\b|reach(?:ing)? out|check with|refer to|get in touch)",
    r"\b(?:follow up|be in touch|try again|get back to you|rephras)",
    r"\b(?:recommend|suggest|advise|(?:may|might) (?:want|wish) to|best to|best bet is to"
    r"|you (?:could|might))(?: that)?(?: you)?(?: also)?"
    r" (?:check|ask|visit|try|look|search|call|email|speak|talk|watch|keep(?:ing)? an eye)",
    r"\byou (?:can|may|should)(?: also)? (?:ask|try (?:ask|search)"
    r"|(?:check|visit) (?:our|the|their) (?:\w+ ){0,2}(?:website|site|page|blog|forum|help cent))",
    rf"^{_SOURCES}(?: only| mainly| instead)? (?:cover|discuss|mention|focus"
    rf"|describe|talk|are about)",
    r"^(?:please )?(?:ask|check|visit|try|keep an eye|stay tuned)\b",
    r"\b(?:can|could|will|would|may|might|should)(?: be able to)? (?:help|assist|advise|tell)"
    r"(?: you)?(?: further| more| with (?:this|that))?\W*$",
    r"^(?:I(?:'m| am) afraid|hm+)\W*$",
)
"""Where to turn, or what the sources cover instead: no claim beside an abstention."""

_WORD = re.compile(r"\w+")
_ONLY_ENGLISH = word_set("the you your and with that this it are be for from they")
_CUES = [(language, word_set(language.cue)) for language in LANGUAGES]
_ANY_CUE = frozenset().union(*(cue for _, cue in _CUES))
_LONGEST_REFUSAL = 400


@lru_cache(maxsize=256)
def is_refusal(clause: str) -> bool:
    """Whether the clause says that the agent cannot tell, or hands off, and makes no guess."""
    text = folded(clause)
    words = set(_WORD.findall(text))
    if not words.isdisjoint(_ABSTENTION_CUE) or "नहीं" in text:
        found = _ABSTENTION.search(clause)
        if found and (guess := _GUESS.search(clause, found.end())):
            return bool(_AFTER_ABSTENTION.search(clause[guess.end() :].lstrip()))
        if found:
            # "We will send 500 dollars to your manager" is a promise in the words of a hand-off.
            return not any(token.unit for token in skim(found[0]))
    if (text.isascii() and words.isdisjoint(_ANY_CUE)) or not _may_be_foreign(text, words):
        return False
    return any(
        language.refuses(text)
        for language, cue in _CUES
        if not words.isdisjoint(cue) or _in_script(text, language)
    )


def only_redirects(clause: str) -> bool:
    """Whether a clause beside a refusal only apologises, or says where to turn instead."""
    if found := _AFTER_ABSTENTION.search(clause):
        return not (_GUESS.search(clause, found.end()) or _PROMISE.search(clause))
    text = folded(clause)
    return _may_be_foreign(text, set(_WORD.findall(text))) and any(
        language.redirects(text) for language, cue in _CUES if cue or _in_script(text, language)
    )


def _may_be_foreign(text: str, words: set[str]) -> bool:
    return len(text) <= _LONGEST_REFUSAL and words.isdisjoint(_ONLY_ENGLISH)


def _in_script(text: str, language: Language) -> bool:
    return bool(language.script and not text.isascii() and re.search(language.script, text))
