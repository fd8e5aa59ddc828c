"""How well examples alone sort questions, on a golden set that has scenarios.

    python benchmarks/topics.py GOLDEN_SET

Each draw takes some cases of every scenario as examples, and sorts all the others.
"""

import random
import sys
import time
from collections import Counter

from whichlayer_evaluators._cases import golden_set, read_cases
from whichlayer_evaluators._live.topics import NewTopics, Topics
from whichlayer_evaluators._model import Case
from whichlayer_evaluators._settings import Settings

DRAWS = 10


def sorted_with(cases: list[Case], examples: int, seed: int) -> Counter[str]:
    cases = random.Random(seed).sample(cases, len(cases))
    names = sorted({case.scenario or "" for case in cases})
    shown = [case for name in names for case in [c for c in cases if c.scenario == name][:examples]]
    ids = {case.id for case in shown}
    topics = Topics.of(Settings(), golden_set(shown))
    without = {
        name: Topics.of(Settings(), golden_set(c for c in shown if c.scenario != name))
        for name in names
    }
    counts: Counter[str] = Counter()
    for case in cases:
        if case.id not in ids:
            topic = topics.sort(case.question, case.history)
            counts["right" if topic == case.scenario else "wrong" if topic else "unsorted"] += 1
            counts["new"] += not without[case.scenario or ""].sort(case.question, case.history)
            counts["all"] += 1
    return counts


def main(path: str) -> None:
    cases = [case for case in read_cases(path).cases if case.scenario]
    sizes = Counter(case.scenario for case in cases)
    print(f"{len(cases)} questions in {len(sizes)} scenarios: {dict(sizes)}")
    print("examples a topic, right, wrong, unsorted, left as new when its topic is unknown")
    for examples in 5, 20, 50:
        counts = sum((sorted_with(cases, examples, seed) for seed in range(DRAWS)), Counter[str]())
        shares = (counts[key] / counts["all"] for key in ("right", "wrong", "unsorted", "new"))
        print(f"{examples:>3}", *(f"{share:>6.0%}" for share in shares))
    chance = random.Random(0)
    for size in 2_000, 20_000:
        questions = [" ".join(c.question for c in chance.sample(cases, 2)) for _ in range(size)]
        start = time.process_time()
        new = NewTopics(questions)
        groups = set(map(new.sort, questions)) - {None}
        print(f"{size:,} questions, {len(groups)} new topics: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main(sys.argv[1])
