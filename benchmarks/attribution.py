"""How often is the right layer named, from the trace alone?

    python benchmarks/attribution.py DATA [--seed N] [--shape pipeline|loop] [--misses]

DATA holds clapnq/ and mtrag/, each with a corpus.jsonl and a golden set. One fault at a time is
planted in each of the nine layers, in an agent with a router and a rewriter and in a bare tool
loop. Exits 1 if a target is missed.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from planted.agent import scripted_agent
from planted.corpus import Corpus
from planted.faults import Planted, plant
from whichlayer_evaluators import Layer, evaluate

LEAST_RIGHT = 0.95
MOST_FALSE = 0.03


def adds_to_its_passages(one: Planted) -> bool:
    """Whether, by a plain search, the reference has a name or number that its passages lack."""
    documents = (one.script.corpus.documents[doc.ids[0]] for doc in one.case.relevant_docs)
    passages = " ".join(f"{d.metadata} {d.text}" for d in documents).lower().replace(",", "")
    reference = " ".join(one.case.expected_answer[:1]).replace(",", "")
    found = re.findall(r"(?<=[a-z] )[A-Z][a-z]{2,}|\b\d{2,}\b", reference)
    return any(word.lower() not in passages for word in found)


def measure(corpora: list[Corpus], seed: int, *, pipeline: bool, misses: bool) -> bool:
    rng = random.Random(seed)
    planted: dict[str, Planted] = {}
    for corpus in corpora:
        for case in corpus.cases:
            for index, one in enumerate(plant(corpus, case, rng, pipeline=pipeline)):
                planted[f"{corpus.name}/{case.id}/{index}"] = one
    agent = scripted_agent({key: one.script for key, one in planted.items()}, pipeline=pipeline)
    cases = [
        one.case.model_copy(update={"id": key, "inputs": {"script_id": key}})
        for key, one in planted.items()
    ]
    right: dict[Layer | None, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    within: list[bool] = []
    for trial in evaluate(agent, cases, concurrency=1).trials():
        one = planted[trial.case]
        right[one.layer][one.fault].append(trial.cause == one.layer)
        if one.layer is None and not adds_to_its_passages(one):
            within.append(trial.cause is not None)
        if misses and trial.cause != one.layer:
            print(f"{one.layer}/{one.fault} -> {trial.cause} ({trial.bucket}) {trial.case}")
            print(f"    {one.case.question}\n    {trial.reason}")
    print("\nRouter and rewriter" if pipeline else "\nTool loop")
    share = {}
    for layer in [*Layer, None]:
        outcomes = [outcome for fault in right[layer].values() for outcome in fault]
        share[layer] = fmean(outcomes)
        faults = ", ".join(f"{name} {fmean(fault):.0%}" for name, fault in right[layer].items())
        print(f"  {layer or 'sound':<11}{share[layer]:>7.1%} of {len(outcomes):<5} {faults}")
    named, false = fmean(share[layer] for layer in Layer), 1 - share[None]
    print(f"  right layer, mean over layers: {named:.1%} (target: at least {LEAST_RIGHT:.0%})")
    print(f"  sound trials given a cause: {false:.1%} (target: at most {MOST_FALSE:.0%})")
    print(f"    where the reference adds no name or number: {fmean(within):.1%} of {len(within)}")
    return named >= LEAST_RIGHT and false <= MOST_FALSE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print each wrong diagnosis")
    parser.add_argument("--shape", choices=["pipeline", "loop"], help="default: both")
    args = parser.parse_args()
    corpora = [Corpus(args.data / name) for name in ("clapnq", "mtrag")]
    shapes = [True, False] if args.shape is None else [args.shape == "pipeline"]
    with tempfile.TemporaryDirectory() as home:
        os.environ["WHICHLAYER_DB"] = f"sqlite:///{home}/store.db"
        met = [measure(corpora, args.seed, pipeline=shape, misses=args.misses) for shape in shapes]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
