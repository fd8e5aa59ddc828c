import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer import Document
from whichlayer_evaluators._scoring.verifier import OfflineVerifier, markers, without_markers

POLICY = Document(
    "policy",
    "Refunds take 14 days. Merchant M-4821 is based in Lisbon. Gift cards are not refundable. "
    "Sellers must be citizens of the U.S. to register.",
)


@pytest.mark.parametrize(
    ("claim", "support"),
    [
        ("Refunds take two weeks.", "supported"),
        ("Sellers must be citizens of the United States to register.", "supported"),
        ("Basically refunds take 14 days.", "supported"),
        ("Refunds take 30 days.", "unsupported"),
        ("Merchant M-4822 is based in Lisbon.", "unsupported"),
        ("Merchant M-4821 is based in Madrid.", "unsupported"),
        ("Gift cards are refundable.", "unsupported"),
        ("Loyal shoppers earn airline miles.", "unsupported"),
    ],
)
def test_rewording_is_supported_and_a_changed_fact_is_not(claim, support):
    assert OfflineVerifier().verify([claim], [POLICY], "")[0].support == support


@given(st.lists(st.integers(1, 99), min_size=1, max_size=5))
def test_numbered_markers_are_read_in_prose_and_not_in_code(numbers):
    assert [m.references for m in markers(f"It is so {numbers}.")] == [tuple(numbers)]
    assert markers(f"Use `rows{numbers}` here.") == []


@given(st.lists(st.sampled_from([*"[]()`, .\n1a", "[policy]", "[2]", "https://a.example"])))
def test_removing_markers_keeps_every_word_in_place(pieces):
    answer = "".join(pieces)
    assert len(without_markers(answer, markers(answer, [POLICY]))) == len(answer)
