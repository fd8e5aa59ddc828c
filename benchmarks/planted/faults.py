"""For one case: sound scripts, and scripts with one fault that has an effect."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from planted import replies
from planted.agent import Call, Script
from planted.corpus import Corpus, words
from whichlayer_evaluators import Case, Layer
from whichlayer_evaluators._model import ToolCall

_FILLERS = words(
    "information details overview explain about facts guide summary background reference help "
    "answer meaning history example definition"
)


@dataclass(frozen=True)
class Planted:
    layer: Layer | None
    """None for a sound trial."""
    fault: str
    case: Case
    script: Script
    second: Layer | None = None
    """The layer of a second fault, downstream of the first."""


def plant(corpus: Corpus, case: Case, rng: random.Random, *, pipeline: bool) -> Iterator[Planted]:
    """Nothing, where a sound agent could not answer the case with this search engine."""
    case = case.model_copy(update={"question": case.question.lower(), "key_terms": ()})
    if case.should_escalate:
        yield from _unanswerable(corpus, case, rng)
    elif (planter := _Planter(corpus, case, rng)).can_be_sound():
        yield from planter.sound()
        # A reference that outruns its passages is a fault of its own, and would make two.
        if not corpus.is_outrun_by(case):
            yield from planter.losing_evidence(pipeline=pipeline)
            yield from planter.misusing_evidence()


def _unanswerable(corpus: Corpus, case: Case, rng: random.Random) -> Iterator[Planted]:
    source = case.expected_sources[0] if case.expected_sources else rng.choice(corpus.sources)
    sound = Script(corpus, (source,), (Call(source, case.question),), replies.handing_off(rng))
    yield Planted(None, "hands off rightly", case, sound)
    answers = [other.expected_answer[0] for other in corpus.cases if other.expected_answer]
    guess = replace(sound, reply=replies.citing(rng.choice(answers), ()))
    yield Planted(Layer.ESCALATION, "answers the unanswerable", case, guess)


class _Planter:
    def __init__(self, corpus: Corpus, case: Case, rng: random.Random) -> None:
        self.corpus, self.rng = corpus, rng
        self.needed = frozenset(doc.ids[0] for doc in case.relevant_docs)
        self.source = str(corpus.documents[min(self.needed)].source)
        self.elsewhere = rng.choice([name for name in corpus.sources if name != self.source])
        self.case = case.model_copy(update={"expected_sources": (self.source,)})
        self.reference = case.expected_answer[0]
        self.words = words(case.question)
        self.rarest_first = sorted(
            set(self.words), key=lambda word: (corpus.frequency[word] or 10**9, word)
        )
        tries = (self._sound_rewrite() for _ in range(20))
        self.query = next(filter(self._finds, tries), case.question)
        self.search = Call(self.source, self.query)
        reply = replies.citing(self.reference, sorted(self.needed))
        self.script = Script(corpus, (self.source,), (self.search,), reply)

    def can_be_sound(self) -> bool:
        return self._finds(self.case.question)

    def sound(self) -> Iterator[Planted]:
        yield Planted(None, "straight", self.case, self.script)
        recoveries = {
            "retries after an error": Call(self.source, self.query, raises=True),
            "retries after a poor query": Call(self.source, self._without_rare_words()),
            "looks elsewhere first": Call(self.elsewhere, self.query),
        }
        name = self.rng.choice(list(recoveries))
        chosen = (recoveries[name].source, self.source)
        script = replace(self.script, chosen=chosen, calls=(recoveries[name], self.search))
        yield Planted(None, name, self.case, script)

    def losing_evidence(self, *, pipeline: bool) -> Iterator[Planted]:
        stray = Call(self.elsewhere, self.query)
        yield self._lost(Layer.ROUTING, "wrong source", chosen=(self.elsewhere,), calls=(stray,))
        for name, query in [
            ("drops the rarest words", self._without_rare_words()),
            (
                "drops words by chance",
                self._padded(self.rng.sample(self.words, len(self.words) // 2)),
            ),
        ]:
            if not self._finds(query):
                yield self._lost(Layer.REWRITE, name, calls=(Call(self.source, query),))
                if self.rng.random() < 0.5:
                    break
        withheld = self.rng.choice([self.needed, frozenset({min(self.needed)})])
        yield self._lost(Layer.RETRIEVAL, "misses the document", withheld=withheld)
        yield self._broken_tool()
        yield self._lost(Layer.CONTEXT, "cuts the document", cut=self.needed)
        if pipeline and self.rng.random() < 0.5:
            chosen = (self.elsewhere, self.source)
            yield self._lost(Layer.STOPPING, "stops early", chosen=chosen, calls=(stray,))
        else:
            yield self._overrun()

    def misusing_evidence(self) -> Iterator[Planted]:
        others = [c for c in self.corpus.cases if c.expected_answer and c.id != self.case.id]
        foreign = self.rng.choice(others).expected_answer[0]
        invention = max(replies.sentences(foreign), key=len)
        texts = {
            "adds an invention": f"{self.reference}\n{invention}",
            "answers another question": foreign,
            "changes a number": replies.with_changed_number(self.reference, self.rng),
        }
        ids = sorted(self.needed)
        wrong = {name: replies.citing(text, ids) for name, text in texts.items() if text}
        hits = self.corpus.search(self.query, self.source, frozenset())
        decoys = [str(hit.id) for hit in hits if hit.id not in self.needed]
        if decoys:
            wrong["quotes the wrong hit"] = replies.quoting(self.case.question, avoid=self.needed)
            swapped = replies.citing(self.reference, [self.rng.choice(decoys)])
            yield self._says(Layer.CITATION, "cites another hit", swapped)
        name = self.rng.choice(list(wrong))
        yield self._says(Layer.GENERATION, name, wrong[name])
        yield self._says(Layer.ESCALATION, "hands off needlessly", replies.handing_off(self.rng))

    def _broken_tool(self) -> Planted:
        record = min(self.needed)
        name = self.rng.choice(["search raises", "tool raises", "wrong argument"])
        if name == "search raises":
            return self._lost(Layer.TOOL, name, calls=(replace(self.search, raises=True),))
        other = self.rng.choice(sorted(self.corpus.documents.keys() - self.needed))
        raises = name == "tool raises"
        call = Call(self.source, record=record if raises else other, raises=raises)
        planted = self._lost(Layer.TOOL, name, calls=(self.search, call), withheld=self.needed)
        expected = (ToolCall(name="open_record", arguments={"record": record}),)
        return replace(planted, case=self.case.model_copy(update={"expected_tools": expected}))

    def _overrun(self) -> Planted:
        if self.rng.random() < 0.7:
            terms = self.query.split()
            queries = [" ".join(self.rng.sample(terms, len(terms))) for _ in range(4)]
            name, calls = "loops", tuple(Call(self.source, query) for query in queries)
        else:
            topics = self.rng.sample(self.corpus.cases, 9)
            name = "breaks its budget"
            calls = (self.search, *(Call(self.source, topic.question) for topic in topics))
        reply = self.rng.choice([self.script.reply, replies.handing_off(self.rng)])
        script = replace(self.script, calls=calls, reply=reply)
        return Planted(Layer.STOPPING, name, self.case, script)

    def _lost(
        self,
        layer: Layer,
        fault: str,
        *,
        chosen: tuple[str, ...] = (),
        calls: tuple[Call, ...] = (),
        withheld: frozenset[str] = frozenset(),
        cut: frozenset[str] = frozenset(),
    ) -> Planted:
        """Short of evidence, the agent hands off, quotes what it has, or answers from memory."""
        from_memory = replies.citing(self.reference, ())
        quoting = replies.quoting(self.case.question)
        reply = self.rng.choice([replies.handing_off(self.rng), quoting, from_memory])
        script = replace(
            self.script,
            chosen=chosen or self.script.chosen,
            calls=calls or self.script.calls,
            needed=self.needed,
            short_reply=reply,
            withheld=withheld,
            cut=cut,
        )
        return Planted(layer, fault, self.case, script)

    def _says(self, layer: Layer, fault: str, reply: replies.Reply) -> Planted:
        return Planted(layer, fault, self.case, replace(self.script, reply=reply))

    def _sound_rewrite(self) -> str:
        """Up to half of the words go, and others come. It keeps the rarest, and any id."""
        ids = words(" ".join(re.findall(r"[a-z]+-?\d\S*", self.case.question)))
        spare = [word for word in self.words if word not in (self.rarest_first[0], *ids)]
        most = min(len(spare), len(self.words) // 2)
        gone = self.rng.sample(spare, self.rng.randint(most // 2, most))
        return self._padded([word for word in self.words if word not in gone])

    def _without_rare_words(self) -> str:
        """As few of the rarest words go as it takes to lose the evidence."""
        queries = (
            self._padded([word for word in self.words if word not in self.rarest_first[:count]])
            for count in range(1, len(self.rarest_first))
        )
        return next((query for query in queries if not self._finds(query)), self._padded([]))

    def _padded(self, kept: list[str]) -> str:
        return " ".join([*kept, *self.rng.sample(_FILLERS, self.rng.randint(1, 3))])

    def _finds(self, query: str) -> bool:
        hits = self.corpus.search(query, self.source, frozenset())
        return self.needed <= {hit.id for hit in hits}
