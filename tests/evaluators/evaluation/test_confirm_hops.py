"""Proving the cause of a search of several hops."""

from pathlib import Path

import pytest
from rich.console import Console

import whichlayer as wl
from whichlayer_app._reports import render_explanation
from whichlayer_evaluators import evaluate

PAGES = {
    "Marlow Viaduct": "The Marlow Viaduct was built by Denholm Works.",
    "Denholm Works": "Denholm Works belongs to Askern Group.",
    "Askern Group": "Askern Group is led by Nia Voss.",
}
CASE = {
    "question": "Who leads the owner of the firm that built the Marlow Viaduct?",
    "must_include": "Nia Voss",
    "relevant_docs": list(PAGES),
}


def confirmed(astray, lost=None):
    [trial] = run_of(astray, lost).trials()
    return trial


def run_of(astray, lost=None):
    """The agent follows each lead, but for those that `astray` gives another query for."""

    @wl.retriever
    def search(query) -> list[wl.Document]:
        return [wl.Document(id, text) for id, text in PAGES.items() if id in query and id != lost]

    def agent(question):
        lead = "Marlow Viaduct"
        for _ in PAGES:
            if not (hits := search(astray.get(lead, lead))):
                break
            if "led by" in hits[-1].text:
                return hits[-1].text
            lead = " ".join(hits[-1].text.rstrip(".").split()[-2:])
        return "I don't have that information."

    Path("corpus.csv").write_text("\n".join(["id,text", *map(",".join, PAGES.items())]))
    return evaluate(agent, [CASE], confirm=True, corpus="corpus.csv")


@pytest.mark.parametrize(
    "astray",
    [{"Denholm Works": "Denham Works"}, {"Askern Group": "owner"}, {"Marlow Viaduct": "bridges"}],
)
def test_a_bad_hop_is_corrected_alone_and_the_retriever_is_not_blamed(astray):
    trial = confirmed(astray)
    assert (trial.cause, trial.confirmed, trial.also_confirmed) == ("rewrite", True, ())
    assert trial.proof.cure == ("rewrite",)


def test_two_bad_hops_prove_nothing_against_the_retriever():
    trial = confirmed({"Denholm Works": "Denham Works", "Askern Group": "owner"})
    assert (trial.cause, trial.confirmed, trial.also_confirmed) == ("rewrite", None, ())
    assert trial.proof.cure == ()


def test_a_retriever_that_misses_the_lead_itself_is_at_fault():
    trial = confirmed({"Askern Group": "owner"}, lost="Askern Group")
    assert (trial.cause, trial.also_confirmed) == ("rewrite", ("retrieval",))


def test_a_check_with_the_causes_name_is_not_listed_as_passed(capsys):
    run = run_of({"Askern Group": "owner"})
    [trial] = run.trials()
    assert (trial.cause, trial.checks["rewrite"].status) == ("rewrite", "pass")
    Console(width=200).print(render_explanation(run, trial.case))
    [passed] = (line for line in capsys.readouterr().out.splitlines() if line.startswith("Passed"))
    assert "rewrite" not in passed
