"""The evidence of a conversation so far."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from whichlayer import Document
from whichlayer_collector import Step, Trace
from whichlayer_collector._trace import Earlier
from whichlayer_evaluators._scoring.text import sentences
from whichlayer_evaluators._scoring.verifier.accounts import may_have_written
from whichlayer_evaluators._scoring.verifier.evidence import OWN_REPLY
from whichlayer_evaluators._scoring.verifier.latest import Latest
from whichlayer_evaluators._scoring.verifier.passages import read, read_passage
from whichlayer_evaluators._scoring.verifier.traces import add_evidence, from_history, lost_evidence
from whichlayer_evaluators._scoring.verifier.weights import weights_of

_HOLDERS_KEPT = 8
_NEWEST = 4
_CLOSEST = 2
_CALLS_KEPT = 6


class Memory:
    """A reply is held to the documents that have its words, which an index finds.

    So a long conversation costs no more for each turn than a short one. With `whole`, for a
    judge that reads meaning and not words, a reply gets all of them.
    """

    def __init__(self, first: Trace, *, whole: bool = False) -> None:
        self._whole = whole
        self._latest = Latest()
        self._indexed = 0
        self._holders: defaultdict[str, deque[int]] = defaultdict(
            lambda: deque(maxlen=_HOLDERS_KEPT)
        )
        self._writes: deque[Step] = deque(maxlen=_CALLS_KEPT)
        self._other_calls: deque[Step] = deque(maxlen=_CALLS_KEPT)
        self._instructions: deque[str] = deque(maxlen=_NEWEST)
        self._lost: str | None = None
        self._has_lookups = False
        for document in from_history(first):
            self._latest.add([document])

    def add(self, turn: Trace, supported: Iterable[str]) -> None:
        """Of the turn's reply, only the `supported` claims become evidence."""
        add_evidence(turn, self._latest)
        self._latest.add([Document(None, "\n".join(supported), source=OWN_REPLY)])
        for step in turn.lookups:
            (self._writes if may_have_written(step) else self._other_calls).append(step)
        self._instructions += [t for t in turn.instructions if t not in self._instructions]
        self._lost = self._lost or lost_evidence(turn)
        self._has_lookups |= bool(turn.lookups or turn.given)

    def recalled_in(self, turn: Trace) -> Trace:
        """The turn, with what its reply may draw on."""
        documents = self._latest.documents
        chosen = range(len(documents)) if self._whole else sorted(set(self._for(turn.answer or "")))
        earlier = Earlier(
            documents=tuple(documents[index] for index in chosen if documents[index].text),
            calls=(*self._writes, *self._other_calls),
            lost=self._lost and f"in an earlier turn, {self._lost}",
        )
        return replace(
            turn,
            instructions=tuple(dict.fromkeys([*self._instructions, *turn.instructions])),
            has_lookups=turn.has_lookups or self._has_lookups,
            _earlier=earlier,
        )

    def _for(self, reply: str) -> Iterator[int]:
        """The newest documents, those closest to each sentence, and one for every other word."""
        self._index()
        yield from range(max(0, self._indexed - _NEWEST), self._indexed)
        for sentence in sentences(reply):
            weights = weights_of(read_passage(sentence.text))
            held = {key: self._holders[key] for key in weights if key in self._holders}
            shares: Counter[int] = Counter()
            for key, holders in held.items():
                shares.update(dict.fromkeys(reversed(holders), round(1000 * weights[key])))
            closest = {index for index, _ in shares.most_common(_CLOSEST)}
            yield from closest
            yield from (holders[-1] for holders in held.values() if closest.isdisjoint(holders))

    def _index(self) -> None:
        documents = self._latest.documents
        for index in range(self._indexed, len(documents)):
            for key in read(documents[index]).keys:
                self._holders[key].append(index)
        self._indexed = len(documents)
