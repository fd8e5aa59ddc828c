from datetime import date
from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichlayer_evaluators._scoring.text import mentions, sentences, tokens


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("店は九時に開きます。日曜は休みです。", 2),
        ("दुकान खुली है। आज छुट्टी है।", 2),
        ("هل هو مفتوح؟ نعم", 2),
        ("- Fees are low\n- Refunds are free\nAsk for more", 3),
        ("Dr. Lee shipped v2.5 for $3.50.", 1),
    ],
)
def test_sentences_end_as_their_script_ends_them(text, count):
    assert len(sentences(text)) == count


@given(st.text())
def test_sentences_and_tokens_lie_in_order_within_any_text(text):
    end = 0
    for sentence in sentences(text):
        assert end <= sentence.start
        assert text[sentence.start : sentence.end] == sentence.text
        end = sentence.end
    assert all(0 <= token.start < token.end <= len(text) for token in tokens(text))


@given(st.lists(st.sampled_from([*" .,-'(\n", "a", "an", "plan", "isn't", "May", "two", "5", "é"])))
def test_each_token_starts_where_its_text_stands(pieces):
    text = "".join(pieces)
    read = [token for token in tokens(text) if token.key != "not"]
    assert all(text.startswith(token.text, token.start) for token in read)
    assert all(left.end <= right.start for left, right in pairwise(read))


@given(st.integers(1, 10**11))
def test_an_amount_is_read_alike_in_english_and_german_spelling(cents):
    amount = Decimal(cents).scaleb(-2)
    english = f"{amount:,}"
    german = english.translate(str.maketrans(",.", ".,"))
    for written in (f"€{english}", f"{german} €", f"{amount} euros"):
        assert [(token.amount, token.unit) for token in tokens(written)] == [(amount, "€")]


@given(
    st.dates(date(1900, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%B %d, %Y", "%d %b %Y", "%d.%m.%Y", "%m/%d/%Y", "%Y年%m月%d日"]),
)
def test_a_date_is_found_in_any_spelling_but_not_in_another_year(day, spelling):
    text = f"Due on {day.strftime(spelling)}."
    assert mentions(text, day.isoformat())
    assert not mentions(text, f"{day.year + 1}-{day:%m-%d}")


@pytest.mark.parametrize(
    ("text", "fact", "found"),
    [
        ("It takes fourteen days.", "14 days", True),
        ("It takes 114 days.", "14 days", False),
        ("It is 41.23.", "41.20 ± 0.1%", True),
        ("It is 41.30.", "41.20 ± 0.1%", False),
        ("It costs $5.", "€5", False),
    ],
)
def test_a_fact_is_matched_by_its_value(text, fact, found):
    assert mentions(text, fact) is found
