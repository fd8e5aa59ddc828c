"""With the real model. Opt-in, since it needs the extra `local` and a large download."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from whichlayer import Document
from whichlayer_evaluators._model.errors import InputError
from whichlayer_evaluators._scoring.verifier import OfflineVerifier, with_local_model

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("WHICHLAYER_TEST_LOCAL"),
        reason="install the extra `local` and set WHICHLAYER_TEST_LOCAL=1",
    ),
    pytest.mark.filterwarnings("ignore:.*torch.jit.script"),
]

POLICY = Document(
    "policy",
    "Refunds take 14 days. Customers may return damaged goods without paying for shipping.",
)
CLAIMS = [
    "Customers may return broken goods without paying for postage.",
    "Customers who return damaged goods are charged a hefty fee for shipping.",
    "Refunds take 30 days.",
]


@pytest.fixture(scope="module")
def verifier():
    return with_local_model(OfflineVerifier(), True, Path())


def test_it_settles_what_words_leave_doubtful_from_many_threads(verifier):
    def supports(verifier):
        return [verdict.support for verdict in verifier.verify(CLAIMS, [POLICY], "")]

    assert supports(OfflineVerifier()) == ["doubtful", "doubtful", "unsupported"]
    with ThreadPoolExecutor(3) as threads:
        found = list(threads.map(supports, [verifier] * 3))
    assert found == [["supported", "unsupported", "unsupported"]] * 3


def test_odd_text_is_read_and_overlong_text_is_left(verifier):
    long, odd = verifier.model([("word " * 600, "A word."), ("Cats purr \ud83d.", "Cats purr.")])
    assert long is None
    assert odd.entailed > 0.5


def test_a_separator_in_a_document_stays_text(verifier):
    model = verifier.model
    ids = model._encoded("Cats [SEP] purr.", "Cats purr.")["input_ids"]
    assert ids.count(model._tokenizer.sep_token_id) == 2


def test_a_folder_with_no_model_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="Could not load"):
        with_local_model(OfflineVerifier(), str(tmp_path), Path())


def test_a_models_own_code_is_never_run(tmp_path):
    (tmp_path / "config.json").write_text(
        '{"model_type": "custom-nli", "auto_map": {"AutoConfig": "own.Config"}}'
    )
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(InputError, match="custom code"):
        with_local_model(OfflineVerifier(), str(tmp_path), Path())
    assert not (tmp_path / "ran").exists()
