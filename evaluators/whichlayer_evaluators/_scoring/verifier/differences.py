"""Where an answer says otherwise than a reference, or may do."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from whichlayer_evaluators._model import shortened
from whichlayer_evaluators._scoring.text import Kind, Token
from whichlayer_evaluators._scoring.verifier.coverage import Coverage
from whichlayer_evaluators._scoring.verifier.denials import asserted_in, denied_in, is_negative
from whichlayer_evaluators._scoring.verifier.features import contradiction
from whichlayer_evaluators._scoring.verifier.figures import with_measure
from whichlayer_evaluators._scoring.verifier.key_facts import Fact, facts_of, yes_or_no
from whichlayer_evaluators._scoring.verifier.passages import (
    VALUE_KINDS,
    Passage,
    read_passage,
    read_text,
)
from whichlayer_evaluators._scoring.verifier.qualifiers import has_opposite_bound
from whichlayer_evaluators._scoring.verifier.rivals import has_figure, rivals_of

_SAME_SUBJECT = 0.4
_SAME_STATEMENT = 0.7
_AS_CLOSE = 0.85
_MOST_CLOSE = 4
_FEWEST_WORDS = 3
_COMMON_WORD = 0.2


class Differences:
    """Each fact of the reference is set beside the answer's clauses that have most of its words."""

    def __init__(self, answer: str, reference: str, question: str, covered: Coverage) -> None:
        self._covered = covered
        self._answer, self._reference = answer, reference
        self._given, self._whole = read_passage(answer), read_passage(reference)
        self._asked = read_passage(question)
        self._said = facts_of(answer)
        facts = facts_of(reference)
        # A clause that only repeats one fact says nothing of a like one.
        repeats = {
            said: {fact for fact in facts if said.clause.keys <= fact.clause.keys}
            for said in self._said
        }
        self._near = {
            fact: _closest(fact, [said for said, of in repeats.items() if fact in of or not of])
            for fact in facts
        }

    def proved(self) -> Iterator[str]:
        """Another figure or name for the same thing, or the same statement reversed."""
        for fact, (share, near) in self._near.items():
            if not self._is_same_statement(fact):
                continue
            if share >= _SAME_STATEMENT:
                yield from self._other_figures(fact, near)
            if all(self._contradicts(each.clause, fact) for each in near):
                yield f"says '{shortened(near[0].clause.text)}' against {_quoted(fact)}"

    def possible(self) -> Iterator[str]:
        """What may be a difference of wording alone."""
        yield from self._unanswered()
        for fact, (share, near) in self._near.items():
            if share >= _SAME_SUBJECT:
                yield from self._other_figures(fact, near)
            yield from self._stray_amounts(fact)
            if self._is_about(fact) and all(_differ_in_sign(each, fact) for each in near):
                yield f"it may say the opposite of {_quoted(fact)}"
            if self._covered.is_brief:
                yield from self._other_words(fact, near)
            elif share >= _SAME_SUBJECT:
                yield from self._other_names(fact, near)
            yield from self._altered_copy(fact, near)
        if self._covered.is_brief:
            yield from self._own_denials()

    def _is_same_statement(self, fact: Fact) -> bool:
        """A long reference says many like things, so there each must have the other's words."""
        share, near = self._near[fact]
        if self._covered.is_brief:
            return share >= _SAME_SUBJECT
        return (
            share >= _SAME_STATEMENT
            and len(fact.weights) >= _FEWEST_WORDS
            and _closest(near[0], [fact])[0] >= _SAME_STATEMENT
        )

    def _is_about(self, fact: Fact) -> bool:
        """Whether the closest clauses speak of the fact. Less shows it for one that matters."""
        share, near = self._near[fact]
        if self._covered.is_brief and is_negative(fact.clause):
            return bool(near)
        is_key = fact in self._covered.key_facts
        return (is_key and share >= _SAME_SUBJECT) or self._is_same_statement(fact)

    def _contradicts(self, said: Passage, fact: Fact) -> bool:
        """By the rules that hold a claim to its evidence, whichever is taken for the claim."""
        ours = fact.clause
        if all(has_figure(self._given, figure, ours) for figure in fact.figures):
            # A second figure is a detail, and two denials may only differ in their word order.
            is_detail = any(not has_figure(ours, value, said) for value in said.values)
            if is_detail or (said.negations and ours.negations):
                return False
        return bool(contradiction(ours.text, said.text) and contradiction(said.text, ours.text))

    def _other_figures(self, fact: Fact, near: Sequence[Fact]) -> Iterator[str]:
        """Only in a brief reference is it plain which of its figures belongs to which fact."""
        clause = near[0].clause
        for figure in fact.figures:
            has_a_place = self._covered.is_brief and figure.key not in self._asked.keys
            places = [each.clause for each in near] if has_a_place else [self._given]
            if any(has_figure(place, figure, fact.clause) for place in places):
                continue
            for rival in rivals_of(figure, fact.clause, clause):
                if not has_figure(fact.clause if has_a_place else self._whole, rival, clause):
                    yield _exchange(rival, clause, figure, fact)

    def _other_names(self, fact: Fact, near: Sequence[Fact]) -> Iterator[str]:
        """A name from nowhere, in the very place of one that the answer lacks."""
        for said, wanted, given in self._exchanges(fact, near):
            if (ours := [t for t in wanted if t in fact.names]) and (
                theirs := [t for t in given if t in said.names]
            ):
                yield _exchange(theirs[0], said.clause, ours[0], fact)

    def _stray_amounts(self, fact: Fact) -> Iterator[str]:
        """A like amount from nowhere, in a sentence with some word of a fact whose own is lost."""
        known = (self._whole, self._asked)
        for amount in (each for each in fact.amounts if each.key in self._covered.lacking):
            for said in (s for s in self._said if not s.sentence.keys.isdisjoint(fact.weights)):
                for rival in rivals_of(amount, fact.clause, said.clause):
                    if not any(has_figure(text, rival, said.clause) for text in known):
                        yield _exchange(rival, said.clause, amount, fact)

    def _other_words(self, fact: Fact, near: Sequence[Fact]) -> Iterator[str]:
        for said, wanted, given in self._exchanges(fact, near):
            yield _exchange(given[0], said.clause, wanted[0], fact)

    def _exchanges(
        self, fact: Fact, near: Sequence[Fact]
    ) -> Iterator[tuple[Fact, list[Token], list[Token]]]:
        """A clause, some words that the answer lacks, and its own words in their very place."""
        for said in near:
            ours, theirs = _gaps(fact.clause, said.clause), _gaps(said.clause, fact.clause)
            for place in (place for place in ours if place in theirs):
                wanted = _only_in(fact, ours[place], self._given)
                given = _only_in(said, theirs[place], self._whole)
                if wanted and given:
                    yield said, wanted, given

    def _altered_copy(self, fact: Fact, near: Sequence[Fact]) -> Iterator[str]:
        """The fact word for word, but for a negation, or for one name or figure."""
        ours = fact.clause
        copies = [each.clause for each in near if each.clause.term_keys == ours.term_keys]
        if copies:
            if all(len(copy.negations) != len(ours.negations) for copy in copies):
                yield f"it may say the opposite of {_quoted(fact)}"
            return
        for said in (each for each in near if len(each.clause.terms) == len(ours.terms)):
            pairs = zip(ours.terms, said.clause.terms, strict=True)
            changed = [(wanted, given) for wanted, given in pairs if wanted.key != given.key]
            if len(changed) != 1:
                continue
            wanted, given = changed[0]
            # It may repeat the question's own figure, beside the reference's.
            if given.key in self._asked.keys and wanted.key in self._given.keys:
                continue
            is_other_name = wanted in fact.names and given in said.names
            is_other_figure = wanted in fact.figures and not has_figure(said.clause, wanted, ours)
            if is_other_name or (is_other_figure and given in said.figures):
                yield _exchange(given, said.clause, wanted, fact)

    def _own_denials(self) -> Iterator[str]:
        """The answer denies a word that the reference only affirms."""
        denied = {key for fact in self._near if is_negative(fact.clause) for key in fact.weights}
        if yes_or_no(self._reference)[0] is False:
            denied |= self._asked.keys
        affirmed = {key: fact for fact in self._near for key in fact.weights if key not in denied}
        for said in self._said:
            for key in denied_in(said.clause):
                if key in affirmed and not has_opposite_bound(said.clause, affirmed[key].clause):
                    yield f"it may say the opposite of {_quoted(affirmed[key])}"

    def _unanswered(self) -> Iterator[str]:
        """The reference opens with a yes or a no, which the answer does not plainly give."""
        wanted, given = yes_or_no(self._reference)[0], yes_or_no(self._answer)[0]
        if wanted is None or given is not None:
            return
        if any(map(is_negative, read_text(self._answer).passages[:1])) == wanted:
            yield f"it has no plain {'yes' if wanted else 'no'}"


def _closest(fact: Fact, said: Sequence[Fact]) -> tuple[float, list[Fact]]:
    """The clauses with most of the fact's words, and their share. A figure would find itself."""
    words = {t.key: fact.weights[t.key] for t in fact.clause.terms if t.kind not in VALUE_KINDS}
    has = {
        each: sum(words[key] for key in shared)
        for each in said
        if (shared := sorted(words.keys() & each.clause.keys))
    }
    best = nlargest(_MOST_CLOSE, has, key=has.__getitem__)
    if not best:
        ids = {figure.key for figure in fact.figures if figure.kind is Kind.IDENTIFIER}
        return 0, [each for each in said if ids & each.clause.keys][:_MOST_CLOSE]
    most = has[best[0]]
    return most / sum(words.values()), [each for each in best if has[each] >= _AS_CLOSE * most]


def _gaps(clause: Passage, other: Passage) -> dict[tuple[str, str], list[Token]]:
    """Each run of words that the other lacks, by the shared words before and after it."""
    found, before = {}, ""
    run: list[Token] = []
    for term in clause.terms:
        if term.key not in other.keys:
            run.append(term)
            continue
        if run:
            found[before, term.key] = run
        before, run = term.key, []
    return {**found, (before, ""): run} if run else found


def _only_in(fact: Fact, run: Sequence[Token], other: Passage) -> list[Token]:
    """The words of the run that say something, and that the other side has nowhere."""
    words = (term for term in run if term.kind not in VALUE_KINDS and term.key not in other.keys)
    return [term for term in words if fact.weights[term.key] > _COMMON_WORD]


def _differ_in_sign(said: Fact, fact: Fact) -> bool:
    """Whether one alone is negative, about a word of both."""
    if is_negative(said.clause) == is_negative(fact.clause):
        return False
    # "Not after 30 days" says what "within 30 days" does.
    if has_opposite_bound(said.clause, fact.clause):
        return False
    negative, other = (said, fact) if is_negative(said.clause) else (fact, said)
    return not asserted_in(other.clause).isdisjoint(denied_in(negative.clause))


def _exchange(given: Token, clause: Passage, wanted: Token, fact: Fact) -> str:
    ours, theirs = with_measure(given, clause), with_measure(wanted, fact.clause)
    return f"it has '{ours}' where the reference has '{theirs}'"


def _quoted(fact: Fact) -> str:
    return f"the reference's '{shortened(fact.clause.text)}'"
