from pathlib import Path

import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._cases import read_corpus


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": 7, "title": "History", "text": "It is.", "parent_id": "p"}',
        "doc_id,title,text,parent_id\n7,History,It is.,p\n",
        "Our pages\n\nDoc ID; Title; Page Content; Parent Id\n7; History; It is.; p\n",
        "```csv\nid,title,text,parent_id\n7,History,It is.,p\n```\n",
    ],
)
def test_a_table_gives_the_same_document_however_it_is_headed(text):
    Path("corpus").write_text(text)
    [found] = read_corpus("corpus")
    assert (found.id, found.text, found.parent_id) == ("7", "It is.", "p")
    assert found.metadata == {"title": "History"}


def test_a_folder_gives_its_visible_text_files(tmp_path):
    (tmp_path / "faq").mkdir()
    for name in "faq/fees.md", ".draft.md", "logo.png":
        (tmp_path / name).write_text("Two francs.")
    assert [(d.id, d.parent_id) for d in read_corpus(tmp_path)] == [("faq/fees.md", "faq/fees")]


def test_a_corpus_with_no_text_is_refused():
    Path("c.csv").write_text("id,words\n1,It is.\n")
    with pytest.raises(InputError, match="no document has a text"):
        read_corpus("c.csv")
