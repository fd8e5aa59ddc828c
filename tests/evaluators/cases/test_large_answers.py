"""A large JSON Lines file is kept on disk, and reads as it would whole."""

import json
from pathlib import Path

import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_answers
from whichlayer_evaluators._cases.tables import Spool, large_json_lines

LOG = [{"role": "user", "content": "Day?"}, {"role": "assistant", "content": "Friday."}]
ROWS = [
    {"id": "b", "question": "Fée?", "answer": "$15", "documents": ["d1", "d2"], "trial": 1},
    {"id": "a", "messages": LOG},
    {"id": "b", "answer": "", "documents": [{"id": "d3", "text": "It is $15."}], "seconds": 1.5},
]
TEXT = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)


@pytest.mark.parametrize(
    ("data", "on_disk"),
    [
        (TEXT.encode("utf-8-sig"), True),
        (TEXT.encode("utf-16"), False),
        (json.dumps(ROWS).encode(), False),
        (f'{TEXT}\n{{"id": "c", "messages": [{{"role'.encode(), False),
    ],
)
def test_it_gives_the_same_answers_cases_and_warnings(data, on_disk, monkeypatch):
    Path("a.jsonl").write_bytes(data)
    whole = read_answers("a.jsonl", None)
    monkeypatch.setattr(large_json_lines, "_LEAST_BYTES", 0)
    large = read_answers("a.jsonl", None)
    assert isinstance(large.answers, Spool) is on_disk
    assert [(a.case_id, a.trial) for a in large.answers][:3] == [("b", 0), ("b", 1), ("a", 0)]
    assert (tuple(large.answers), large.golden) == (whole.answers, whole.golden)
    assert large.warnings == whole.warnings


def test_a_bad_cell_is_refused_with_its_line(monkeypatch):
    monkeypatch.setattr(large_json_lines, "_LEAST_BYTES", 0)
    Path("a.jsonl").write_text(TEXT.replace("1.5", '"soon"'), encoding="utf-8", newline="")
    with pytest.raises(InputError, match=r"a\.jsonl, line 5, column 'seconds'"):
        read_answers("a.jsonl", None)
