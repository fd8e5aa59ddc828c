"""A Hugging Face classifier that says whether one text follows from another."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from whichlayer_evaluators._model import InputError, listed, shortened

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_BATCH = 8
_MOST_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Odds:
    """Two probabilities. What is left of 1 is that the premise does not say."""

    entailed: float
    contradicted: float


class EntailmentModel:
    """Loads at once, so that a fault shows before any agent runs. Threads may share one."""

    def __init__(self, name: str) -> None:
        try:
            self._torch, transformers = import_module("torch"), import_module("transformers")
        except (ImportError, OSError) as error:
            raise InputError(
                f"[verifier] local needs PyTorch and transformers ({error}). "
                "Install them with: pip install 'whichlayer[local]'"
            ) from error
        config = _loaded(transformers.AutoConfig, name)
        self._entailed, self._contradicted = label_places(config.id2label, name)
        self._tokenizer = _loaded(transformers.AutoTokenizer, name)
        # Given no vocabulary, transformers makes an empty one, and every text reads the same.
        if len(self._tokenizer) <= 2 * len(self._tokenizer.all_special_tokens):
            raise InputError(f"The model '{name}' lacks its tokenizer's files.")
        self._network, loading = _loaded(
            transformers.AutoModelForSequenceClassification,
            name,
            # Half precision, in which many models are saved, is many times slower on a CPU.
            dtype=self._torch.float32,
            # The older format is a pickle, which is code.
            use_safetensors=True,
            output_loading_info=True,
        )
        # Weights that the file lacks are drawn at random, and so would the verdicts be.
        if missing := sorted(loading["missing_keys"]):
            raise InputError(f"The model '{name}' lacks the weights {listed(missing)}.")
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)
        self._lock = threading.Lock()

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Odds | None]:
        """For each premise and claim, in order. None where the two are too long to read whole."""
        found: list[Odds | None] = [None] * len(pairs)
        # A tokenizer is not thread-safe, and PyTorch already spreads one batch over the cores.
        with self._lock, self._torch.inference_mode():
            encoded = [self._encoded(*pair) for pair in pairs]
            lengths = [len(pair["input_ids"]) for pair in encoded]
            fitting = [i for i, length in enumerate(lengths) if length <= self._most_tokens]
            fitting.sort(key=lengths.__getitem__)
            for start in range(0, len(fitting), _BATCH):
                batch = fitting[start : start + _BATCH]
                inputs = self._tokenizer.pad([encoded[i] for i in batch], return_tensors="pt")
                rows = self._network(**inputs).logits.softmax(-1).tolist()
                for index, row in zip(batch, rows, strict=True):
                    against = 0.0 if self._contradicted is None else row[self._contradicted]
                    found[index] = Odds(row[self._entailed], against)
        return found

    def _encoded(self, premise: str, claim: str) -> Any:
        return self._tokenizer(self._plain(premise), self._plain(claim), verbose=False)

    def _plain(self, text: str) -> str:
        # A "[SEP]" in a document is text, and must not end the premise.
        for token in self._tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        # The tokenizer refuses half a surrogate pair, which JSON can hold.
        return text.encode(errors="replace").decode()


def label_places(labels: Mapping[int, str], name: str) -> tuple[int, int | None]:
    """Which outputs mean entailment and contradiction. A model of two classes lacks the second."""
    entailed, contradicted = (
        [place for place, label in labels.items() if label.casefold().startswith(start)]
        for start in ("entail", "contradict")
    )
    if len(entailed) != 1 or len(labels) < 2:
        raise InputError(
            f"'{name}' is no entailment model: its labels are {listed(labels.values())}. "
            "It needs two or more, with one named 'entailment'."
        )
    return entailed[0], next(iter(contradicted), None)


def _loaded(kind: Any, name: str, **options: object) -> Any:
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except Exception as error:  # The hub, the tokenizers and safetensors share no base class.
        cause = shortened(" ".join(str(error).split()), 300)
        raise InputError(
            f"Could not load '{name}', the model of [verifier] local. Give a name on Hugging Face, "
            f"or a folder, with safetensors weights and no code of its own. Cause: {cause}"
        ) from error
