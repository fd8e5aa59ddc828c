import re
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import bm25s

import whichlayer as wl
from whichlayer_evaluators._cases import read_cases, read_corpus
from whichlayer_evaluators._model import Case

TOP_K = 5
_SHELVES = ("north", "south", "west")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class Corpus:
    """A folder's documents and cases. Documents with no source are dealt onto three shelves."""

    def __init__(self, folder: Path) -> None:
        self.name, self.file = folder.name, folder / "corpus.jsonl"
        self.cases = read_cases(next(folder.glob("golden.*"))).cases
        self.documents = {
            str(d.id): replace(d, source=d.source or _SHELVES[zlib.crc32(str(d.id).encode()) % 3])
            for d in read_corpus(self.file)
        }
        self.sources = sorted({str(document.source) for document in self.documents.values()})
        self._in_order = list(self.documents.values())
        texts = [document.text or "" for document in self._in_order]
        self.frequency = Counter(word for text in texts for word in set(words(text)))
        self._index = bm25s.BM25()
        self._index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    def is_outrun_by(self, case: Case) -> bool:
        """Whether, by a plain search, the reference has a name or number that its passages lack."""
        documents = (self.documents[doc.ids[0]] for doc in case.relevant_docs)
        passages = " ".join(f"{d.metadata} {d.text}" for d in documents).lower().replace(",", "")
        reference = " ".join(case.expected_answer[:1]).replace(",", "")
        found = re.findall(r"(?<=[a-z] )[A-Z][a-z]{2,}|\b\d{2,}\b", reference)
        return any(word.lower() not in passages for word in found)

    def search(self, query: str, source: str, without: frozenset[str]) -> list[wl.Document]:
        if not (asked := bm25s.tokenize(query, return_ids=False, show_progress=False)[0]):
            return []
        scores = self._index.get_scores(asked)
        ranked = (self._in_order[i] for i in (-scores).argsort(kind="stable") if scores[i] > 0)
        return [d for d in ranked if d.source == source and d.id not in without][:TOP_K]
