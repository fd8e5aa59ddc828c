"""How prose words the label of a record's field."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from whichlayer_evaluators._scoring.text import stem, word_set

_GENERIC = word_set("is has have can enabled available allowed included supported required flag")
_SHORTEST = 3


class ValueLabel(NamedTuple):
    label: str
    cue: str
    """What any text that matches must hold. It is quicker to look for."""
    pattern: re.Pattern[str]


@lru_cache(maxsize=4096)
def worded(label: str, fields: tuple[str, ...]) -> ValueLabel | None:
    """The words that tell the field from the row's others, in any inflection and spacing."""
    firsts = Counter(first for field in fields for first in field.lower().split()[:1])
    words = re.findall(r"\w+", label.lower())
    own = [w for at, w in enumerate(words) if w not in _GENERIC and (at or firsts[w] < 2)]
    roots = [_root(word) for word in own or words[-1:]]
    if len("".join(roots)) < _SHORTEST:
        return None
    forms = (
        re.escape(root) + (r"[a-z]{0,6}" if len(root) > 4 else r"(?:e?[sd]|e|\w?ing)?")
        for root in roots
    )
    return ValueLabel(label, roots[0], re.compile(rf"\b{'[ -]?'.join(forms)}\b"))


def _root(word: str) -> str:
    """A stem may end in a letter that the word lacks, as "deliveri" does."""
    return next(
        (root for root in (stem(word), stem(word)[:-1]) if root and word.startswith(root)), word
    )
