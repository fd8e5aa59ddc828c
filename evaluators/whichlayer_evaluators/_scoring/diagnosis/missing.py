"""Why a needed document never came back: was it asked for, and was there a lead to it?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from whichlayer import Document
from whichlayer_collector import Step
from whichlayer_evaluators._model import Layer, listed
from whichlayer_evaluators._scoring.checks import (
    ENOUGH_KEPT,
    DocumentTitle,
    Lookup,
    Need,
    comparable_needs,
    distinctive_loss,
    dropped,
    is_search,
    leaves,
    name_of,
    searches_of,
    titles_of,
    words_of,
)
from whichlayer_evaluators._scoring.diagnosis.findings import Blame, Findings, Lead

Named = Mapping[Need, Sequence[DocumentTitle]]
"""The missing documents whose names are known."""


def why_missing(found: Findings, reason: str) -> Blame:
    """The retriever answers only for what it was asked for. `reason` says what never came."""
    trace = found.trace
    needs = comparable_needs(trace, found.case, found.id_key)
    unrecorded = any(step.query is None and step.arguments is None for step in trace.lookups)
    if trace.reported or unrecorded:
        return _not_returned(trace.lookups, reason)
    searches = searches_of(trace, found.case, needs)
    queries = [search for search in searches if is_search(search.step)]
    missing = [need for need in needs if not need.among(trace.documents)]
    renamed = [(need, hit) for need in missing if (hit := _under_another_id(need, searches))]
    if renamed and len(renamed) == len(missing):
        need, hit = renamed[0]
        remedy = f"if the hit {_hit(hit)} is {listed([need.label])}, add its id to that label"
        return Blame("unknown", f"{reason}; {remedy}")
    missing = [need for need in missing if need not in dict(renamed)]
    named = {need: titles for need in missing if (titles := titles_of(need))}
    blames = chain(
        _asked_for(named, queries, say_which=len(missing) > 1),
        _led_to(named, searches, found, strictly=len(needs) < 2),
    )
    blame = next(blames, None)
    if blame is None and any(search.is_hop for search in searches):
        blame = _by_hops(found, missing, queries)
    if blame is None:
        if not queries:
            return _not_returned(trace.lookups, reason)
        blame = _missed(_nearest(found, queries))
    return replace(blame, reason=f"{reason}; {blame.reason}")


def _not_returned(calls: Sequence[Step], reason: str) -> Blame:
    """With no search to fault, a tool that returns the wrong rows is the tool's doing."""
    if not calls or any(map(is_search, calls)):
        return Blame(Layer.RETRIEVAL, reason, next(filter(is_search, calls), None))
    names = listed(dict.fromkeys(call.name for call in calls))
    return Blame(Layer.TOOL, f"{reason}, from {names}", calls[-1])


def _under_another_id(need: Need, searches: Sequence[Lookup]) -> Document | None:
    """A page that a hop asked for by name, and whose title has every word of the label."""
    labels = [words for label in need.ids if len(words := words_of(label)) > 1]
    pages = (search.found for search in searches if search.found and not search.is_needed)
    return next((p for p in pages if any(words_of(name_of(p)) >= w for w in labels)), None)


def _asked_for(named: Named, queries: Sequence[Lookup], *, say_which: bool) -> Iterator[Blame]:
    """The queries that gave a document's name. A miss counts unless a later one found a page
    of that name, which leaves it to the agent to tell the two apart."""
    namesakes = []
    for need, titles in named.items():
        naming = [search for search in queries if search.has_words_of(titles)]
        if not naming:
            continue
        last = naming[-1]
        if last.found is None or last.asks_for(titles):
            # One that raised is the cause only if none that ran asked the same.
            misses = (search for search in naming if search.asks_for(titles))
            miss = min(misses, key=lambda search: bool(search.step.error))
            yield _missed(miss, need if say_which else None)
        else:
            namesake = f"the query {listed([last.query])} found {_hit(last.found)}"
            unasked = f"no query asked for {listed([need.label])} itself"
            lead = Lead(need.label if need.passage is None else titles[0].text, (last.query,))
            namesakes.append(
                Blame(Layer.REWRITE, f"{namesake}, and {unasked}", last.step, lead=lead)
            )
    yield from namesakes


def _led_to(
    named: Named, searches: Sequence[Lookup], found: Findings, *, strictly: bool
) -> Iterator[Blame]:
    """The leads that no call followed: first those in hits, then those in the question."""
    # Where the agent has a search, a word looked up with another tool follows no lead.
    calls = [search for search in searches if is_search(search.step)] or searches
    titles = [
        title
        for titles in named.values()
        if not any(search.has_words_of(titles) for search in calls)
        for title in titles
    ]
    # A hit that was cut before the model gave it no lead.
    seen = {(hit.id, hit.text) for hit in found.trace.context}
    for index, search in enumerate(searches):
        for hit in search.step.documents or ():
            text = "\n".join([hit.text or "", *leaves(hit.metadata)])
            for title in titles if (hit.id, hit.text) in seen else ():
                if title.is_named_in(text, strictly=strictly):
                    lead = f"the hit {_hit(hit)} named {listed([title.text])}"
                    yield _unfollowed(lead, title, searches[index + 1 :], search.step)
    if hops := [search for search in searches if search.is_hop]:
        for title in titles:
            if title.is_named_in(found.case.question, strictly=True):
                lead = f"the question names {listed([title.text])}"
                yield _unfollowed(lead, title, searches, hops[-1].step)


def _unfollowed(lead: str, title: DocumentTitle, later: Sequence[Lookup], step: Step) -> Blame:
    """If it looked on in vain, its queries or arguments are at fault. If not, its stopping is."""
    astray = [search for search in later if not search.is_needed]
    if queries := [search for search in astray if is_search(search.step)]:
        layer, instead = Layer.REWRITE, f"it searched for {_queries(queries)} instead"
    elif calls := [search for search in astray if search.step.name == step.name]:
        layer, instead = Layer.TOOL, f"it called '{step.name}' for {_queries(calls)} instead"
    else:
        layer, instead = Layer.STOPPING, "the agent stopped without searching for it"
    blame = Blame(layer, f"{lead}, and {instead}", step, patterns=("did not follow a lead",))
    return replace(
        blame, lead=Lead(title.text, tuple(s.query for s in queries)) if queries else None
    )


def _by_hops(found: Findings, missing: Sequence[Need], searches: Sequence[Lookup]) -> Blame:
    """Nothing named the document, so it could only be asked for in the question's own words."""
    settled = [s.query for s in searches if s.found is not None]
    # Under an id that says nothing, it may be whatever a hop asked for and never got.
    if not missing or any(all(title.is_code for title in titles_of(need)) for need in missing):
        got = {word for search in searches if search.found for word in search.words}
        if unmet := [s for s in searches if s.is_hop and not s.words <= got]:
            return _missed(unmet[0])
    if guess := next((s for s in searches if s.is_guess and not s.is_needed), None):
        said = f"the query {listed([guess.query])} has a name from neither the question nor a hit"
        return Blame(Layer.REWRITE, said, guess.step)
    # A miss that the agent got past, with a later search that found its page, lost nothing.
    failed = list(takewhile(lambda search: search.found is None, reversed(searches)))[::-1]
    loss = distinctive_loss(found.trace, found.case, [s.query for s in failed], settled)
    if failed and loss.kept >= ENOUGH_KEPT:
        return _missed(_nearest(found, failed))
    words = dropped(loss.words, [search.query for search in searches])[:3]
    unasked = f"never about {listed(words)}" if words else "no further"
    said = f"it asked about {_queries(searches)}, and {unasked}"
    # With no labels, a hop that found the page it named is as good as a needed one.
    if searches[-1].is_needed or (searches[-1].found and not missing):
        return Blame(Layer.STOPPING, f"{said} before it stopped", searches[-1].step)
    return Blame(Layer.REWRITE, said, searches[-1].step)


def _nearest(found: Findings, searches: Sequence[Lookup]) -> Lookup:
    """The one that has most of the question."""
    asked = words_of(found.case.question)
    return max(searches, key=lambda search: (not search.step.error, len(search.words & asked)))


def _missed(search: Lookup, need: Need | None = None) -> Blame:
    if search.step.error:
        reason = f"the search for {listed([search.query])} failed: {search.step.error}"
        return Blame(Layer.TOOL, reason, search.step)
    hits = search.step.documents
    got = listed(dict.fromkeys(map(name_of, hits)), most=2) if hits else "nothing"
    purpose = f" asked for {listed([need.label])} and" if need else ""
    reason = f"the query {listed([search.query])}{purpose} returned {got}"
    return Blame(Layer.RETRIEVAL, reason, search.step)


def _hit(hit: Document) -> str:
    return listed([name_of(hit)])


def _queries(searches: Sequence[Lookup]) -> str:
    return listed(dict.fromkeys(search.query for search in searches), most=3)
