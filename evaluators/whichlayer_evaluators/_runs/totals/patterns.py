"""What the failures of one cause have in common: a kind of term, a document, a source."""

import re
from collections import Counter
from collections.abc import Iterator

from whichlayer_evaluators._model import Bucket, Layer, Status, Trial, shortened
from whichlayer_evaluators._runs.totals.summary import Example, Pattern
from whichlayer_evaluators._scoring.text import identifiers

_MOST_COUNTED = 10_000
_MOST_KEPT = 5

# For each layer, the checks that can show it, and what each piece of their evidence means.
_SAID = {
    Layer.ROUTING: {
        "routing": "never looked in '{}'",
        "tools": "never called '{}'",
        "constraints": "broke a rule on the route",
    },
    Layer.RETRIEVAL: {"recall": "never found '{}'"},
    Layer.TOOL: {
        "tool_errors": "'{}' failed",
        "tools": "gave '{}' the wrong arguments",
        "recall": "never returned '{}'",
    },
    Layer.CONTEXT: {"context": "cut '{}'"},
    Layer.STOPPING: {
        "no_loop": "searched in a loop",
        "budget": "went over {}",
        "no_early_stop": "stopped before '{}'",
    },
    Layer.CITATION: {
        "citations": "cited '{}' wrongly",
        "citation_coverage": "left a claim uncited",
    },
}
_OUTCOMES = {
    Bucket.CRASHED: "crashed",
    Bucket.GUESSED: "answered what it could not know",
    Bucket.MISSED: "handed off what it could have answered",
    Bucket.WRONG: "gave a wrong answer",
    Bucket.UNSUPPORTED: "said what its evidence does not",
    Bucket.PARTIAL: "left out a fact",
}


class Patterns:
    """The patterns of one cause. A trial that lost two documents is in both of theirs."""

    def __init__(self) -> None:
        self._trials: Counter[str] = Counter()
        self._examples: dict[str, Example] = {}

    def add(self, trial: Trial) -> None:
        for pattern in dict.fromkeys(patterns_of(trial)):
            if pattern in self._trials or len(self._trials) < _MOST_COUNTED:
                self._trials[pattern] += 1
                example = Example(trial.case, trial.trial, trial.question, trial.reason)
                self._examples.setdefault(pattern, example)

    def commonest(self) -> tuple[Pattern, ...]:
        return tuple(
            Pattern(pattern=pattern, trials=count, example=self._examples[pattern])
            for pattern, count in self._trials.most_common(_MOST_KEPT)
        )


def patterns_of(trial: Trial) -> Iterator[str]:
    if trial.patterns:
        yield from trial.patterns
        return
    failed = {name: r for name, r in trial.checks.items() if r.status is Status.FAIL}
    if trial.cause is Layer.REWRITE and "rewrite" in failed:
        yield from (_dropped(term, trial.question) for term in failed["rewrite"].evidence[:1])
        return
    ways = _SAID.get(trial.cause, {}) if isinstance(trial.cause, Layer) else {}
    for name, said in ways.items():
        if (result := failed.get(name)) and (result.evidence or "{}" not in said):
            said = "used '{}', which is forbidden" if result.violation and "{}" in said else said
            yield from (said.format(shortened(item, 60)) for item in result.evidence or [""])
            return
    if trial.bucket in _OUTCOMES:
        yield _OUTCOMES[trial.bucket]
    else:
        yield from (f"failed {name}" for name in list(failed)[:1])


def _dropped(term: str, question: str) -> str:
    if identifiers(term):
        shape = shortened(re.sub(r"\d", "#", term.upper()), 30)
        kind = "an address" if "@" in term or "://" in term else f"an id like {shape}"
    elif any(map(str.isdigit, term)):
        kind = "a number"
    else:
        kind = "a name" if term[:1].isupper() else "a distinctive word"
    is_asked = term.casefold() in question.casefold()
    return f"dropped {kind}{'' if is_asked else ' from an earlier turn'}"
