from pathlib import Path

import pytest

from collector.otlp_requests import request, span
from whichlayer_collector._store import Store


@pytest.fixture
def folder(store_url, monkeypatch):
    monkeypatch.setenv("WHICHLAYER_DB", store_url)
    made = Path(".whichlayer/spans")
    made.mkdir(parents=True)
    return made


def test_finished_span_files_are_moved_into_the_store(folder):
    for name in ("1.otlp", "2.otlp"):
        (folder / name).write_bytes(request(span(1, 1), span(1, 2)))
    (folder / "3.partial").write_bytes(request(span(2, 1)))
    with Store.open() as store:
        assert store.take_in_files() == 2
        assert store.counts() == (2, 1)
    assert [file.name for file in folder.iterdir()] == ["3.partial"]


def test_a_bad_span_file_is_kept_and_holds_up_no_other(folder, caplog):
    (folder / "1.otlp").write_bytes(request(span(1, 1))[:-3])
    (folder / "2.otlp").mkdir()
    (folder / "3.otlp").write_bytes(request(span(2, 1)))
    with Store.open() as store:
        assert store.take_in_files() == 1
    assert sorted(file.name for file in folder.iterdir()) == ["1.damaged", "2.otlp"]
    assert "1.otlp is damaged" in caplog.text
    assert "2.otlp is left where it is" in caplog.text


def test_a_span_file_that_another_process_took_is_passed_over(folder, monkeypatch, caplog):
    (folder / "2.otlp").write_bytes(request(span(1, 1)))
    listing = [folder / "1.otlp", folder / "2.otlp"]
    monkeypatch.setattr("whichlayer_collector._store.importing.spool_files", lambda _: listing)
    with Store.open() as store:
        assert store.take_in_files() == 1
    assert not caplog.text
