"""How often is the right layer named: from the trace alone, or with --confirm, by replay?

    python benchmarks/attribution.py DATA [--confirm] [--shape pipeline|loop] [--every N]

DATA holds clapnq/ and mtrag/, each with a corpus.jsonl and a golden set. One fault at a time is
planted in each of the nine layers, in an agent with a router and a rewriter and in a bare tool
loop. With --confirm, so are two faults at once, and faults in an agent that also fails by chance.
Exits 1 if a target is missed.
"""

import argparse
import os
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from planted.agent import scripted_agent
from planted.corpus import Corpus
from planted.faults import Planted, plant
from planted.mixtures import doubled, unsteady
from whichlayer_evaluators import Layer, evaluate
from whichlayer_evaluators._model import Trial


@dataclass(frozen=True)
class Bench:
    pipeline: bool
    confirm: bool
    misses: bool

    def trials(self, planted: Sequence[Planted]) -> Iterator[tuple[Planted, Trial]]:
        for corpus in dict.fromkeys(one.script.corpus for one in planted):
            keyed = {
                f"{corpus.name}/{one.case.id}/{index}": one
                for index, one in enumerate(planted)
                if one.script.corpus is corpus
            }
            scripts = {key: one.script for key, one in keyed.items()}
            cases = [
                one.case.model_copy(update={"id": key, "inputs": {"script_id": key}})
                for key, one in keyed.items()
            ]
            agent = scripted_agent(scripts, pipeline=self.pipeline)
            run = evaluate(agent, cases, concurrency=1, confirm=self.confirm, corpus=corpus.file)
            yield from ((keyed[trial.case], trial) for trial in run.trials())

    def is_right(self, one: Planted, trial: Trial, right: bool) -> bool:
        if self.misses and not right:
            print(f"{one.layer}/{one.fault} -> {trial.cause} ({trial.bucket}) {trial.case}")
            print(f"    {one.case.question}\n    {trial.reason}")
        return right

    def one_fault(self, planted: Sequence[Planted]) -> Iterator[bool]:
        right: dict[Layer | None, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        within = []
        for one, trial in self.trials(planted):
            right[one.layer][one.fault].append(self.is_right(one, trial, trial.cause == one.layer))
            if one.layer is None and not one.script.corpus.is_outrun_by(one.case):
                within.append(trial.cause is not None)
        share = {}
        for layer in [*Layer, None]:
            outcomes = [outcome for fault in right[layer].values() for outcome in fault]
            share[layer] = fmean(outcomes)
            name, faults = layer or "sound", _shares(right[layer].items())
            print(f"  {name:<11}{share[layer]:>7.1%} of {len(outcomes):<5} {faults}")
        layers = [share[layer] for layer in Layer]
        yield _met("right layer, mean over layers", fmean(layers), 0.99 if self.confirm else 0.95)
        if self.confirm:
            yield _met("the worst layer", min(layers), 0.95)
        else:
            yield _met("sound trials given a cause", 1 - share[None], 0.03, at_most=True)
            print(f"    where the reference adds no name or number: {fmean(within):.1%}")

    def two_faults(self, planted: Sequence[Planted]) -> bool:
        right = defaultdict(list)
        for one, trial in self.trials(planted):
            remains = trial.proof and trial.proof.remains
            named = {one.layer, one.second} <= {trial.cause, *trial.also_confirmed, remains}
            right[one.fault].append(self.is_right(one, trial, named))
        print(f"  {_shares(sorted(right.items()))}")
        both = [named for pair in right.values() for named in pair]
        return _met(f"both of two faults named, of {len(both)}", fmean(both), 0.9)

    def by_chance(self, planted: Sequence[Planted]) -> bool:
        """A sound agent's chance failure is one of generation; nothing else may be confirmed."""
        false = [
            not self.is_right(one, trial, trial.cause == (one.layer or Layer.GENERATION))
            for one, trial in self.trials(planted)
            if trial.confirmed
        ]
        name = f"false confirmations in an unsteady agent, of {len(false)}"
        return _met(name, fmean(false), 0.05, at_most=True)


def _shares(named: Iterable[tuple[str, list[bool]]]) -> str:
    return ", ".join(f"{name} {fmean(outcomes):.0%}" for name, outcomes in named)


def _met(name: str, share: float, target: float, *, at_most: bool = False) -> bool:
    reached = share <= target if at_most else share >= target
    bound = f"at {'most' if at_most else 'least'} {target:.0%}"
    print(f"  {name}: {share:.1%} (target: {bound}){'' if reached else '  MISSED'}", flush=True)
    return reached


def measure(bench: Bench, corpora: list[Corpus], seed: int, every: int) -> Iterator[bool]:
    print("\nRouter and rewriter" if bench.pipeline else "\nTool loop")
    rng = random.Random(seed)
    by_case = [
        list(plant(corpus, case, rng, pipeline=bench.pipeline))
        for corpus in corpora
        for case in corpus.cases[::every]
    ]
    yield from bench.one_fault([one for planted in by_case for one in planted])
    if bench.confirm:
        yield bench.two_faults([two for planted in by_case for two in doubled(planted, rng)])
        answerable = [planted for planted in by_case if planted and len(planted) > 2]
        picked = [one for planted in answerable for one in (planted[0], rng.choice(planted[2:]))]
        yield bench.by_chance([unsteady(one, rng) for one in picked])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--confirm", action="store_true")
    parser.add_argument("--shape", choices=["pipeline", "loop"], help="default: both")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth case")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print each wrong diagnosis")
    args = parser.parse_args()
    corpora = [Corpus(args.data / name) for name in ("clapnq", "mtrag")]
    shapes = [True, False] if args.shape is None else [args.shape == "pipeline"]
    with tempfile.TemporaryDirectory() as home:
        os.environ["WHICHLAYER_DB"] = f"sqlite:///{home}/store.db"
        benches = (Bench(shape, args.confirm, args.misses) for shape in shapes)
        met = [ok for bench in benches for ok in measure(bench, corpora, args.seed, args.every)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
