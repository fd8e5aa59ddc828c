from collections import defaultdict
from statistics import fmean

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from traces import case, outcome, rerank, result, search, tool, trace
from whichlayer import Document
from whichlayer_collector import Step, StepKind

TREC_NAMES = {
    "precision": "set_P",
    "recall": "set_recall",
    "mrr": "recip_rank",
    "ndcg": "ndcg",
    "average_precision": "map",
    "precision@10": "P_10",
    "recall@10": "recall_10",
    "ndcg@10": "ndcg_cut_10",
}
IDS = st.sampled_from([f"d{number}" for number in range(25)])


@given(
    st.dictionaries(IDS, st.integers(0, 4), min_size=1).filter(lambda qrels: any(qrels.values())),
    st.lists(IDS, min_size=1, unique=True),
)
def test_scores_equal_pytrec_evals(qrels, hits):
    run = {"q": {hit: float(-rank) for rank, hit in enumerate(hits)}}
    theirs = pytrec_eval.RelevanceEvaluator({"q": qrels}, set(TREC_NAMES.values())).evaluate(run)
    ours = outcome(trace(search("q", *hits)), case(needs=qrels)).checks
    for name, trec_name in TREC_NAMES.items():
        assert ours[name].score == pytest.approx(theirs["q"][trec_name]), name


def test_scores_equal_trec_evals_own_test(public_data):
    def rows(name):
        return map(str.split, (public_data / "trec" / name).read_text().splitlines())

    qrels, runs = defaultdict(dict), defaultdict(list)
    for query, _, document, grade in rows("qrels.test"):
        qrels[query][document] = int(grade)
    for query, _, document, _, score, *_ in rows("results.test"):
        runs[query].append((float(score), document))
    published = {name: value for name, _, value in rows("out.test.a")}
    ours = [
        outcome(trace(search("q", *(d for _, d in sorted(run)[::-1]))), case(needs=qrels[query]))
        for query, run in runs.items()
    ]
    for name, trec_name in TREC_NAMES.items():
        assert f"{fmean(o.checks[name].score for o in ours):.4f}" == published[trec_name], name


def chunk(name):
    return Document(name, "", parent_id=name.split("/")[0])


def test_chunks_of_one_document_count_once():
    hits = search("q", chunk("faq/c1"), chunk("faq/c2"), chunk("blog/c1"))
    checks = outcome(trace(hits), case(needs=["faq", "terms"])).checks
    assert (checks["recall"].score, checks["precision"].score) == (0.5, 0.5)


@pytest.mark.parametrize(("label", "hit"), [("faq", "faq/c1"), ("faq/c1", "faq")])
def test_labels_at_another_level_than_the_hits_get_a_warning(label, hit):
    recall = result("recall", trace(search("q", hit)), case(needs=[label]))
    assert recall.status == "fail"
    assert "'faq/c1' looks like a chunk of 'faq'" in recall.reason


@pytest.mark.parametrize(("hits", "average"), [("axy", 1), ("xya", 1 / 3)])
def test_precision_ignores_rank_and_average_precision_does_not(hits, average):
    checks = outcome(trace(search("q", *hits)), case(needs="a")).checks
    assert (checks["precision"].score, checks["average_precision"].score) == (1 / 3, average)


def test_a_perfect_ranking_meets_a_threshold_of_one():
    perfect = trace(search("q", *"abc"))
    ndcg = result("ndcg", perfect, case(needs={"a": 3, "b": 2, "c": 0.7}), thresholds={"ndcg": 1})
    assert (ndcg.status, ndcg.score) == ("pass", 1.0)


def test_a_short_list_does_not_inflate_ndcg():
    ndcg = result("ndcg@3", trace(search("q", "a")), case(needs="abc"), cutoffs=[3])
    assert ndcg.score == pytest.approx(0.469, abs=0.001)


def test_a_threshold_fails_a_score_under_it():
    hits = trace(search("q", *"axy"))
    assert result("precision", hits, case(needs="a")).status == "pass"
    assert (
        result("precision", hits, case(needs="a"), thresholds={"precision": 0.5}).status == "fail"
    )


@pytest.mark.parametrize(
    ("label", "hit"),
    [
        ("x or a", Document("a")),
        ("docs:a", Document("a", source="docs")),
        ("https://example.com/fees", Document("1", metadata={"url": "http://example.com/fees/#a"})),
        ("fees.md", Document(None, "text", metadata={"source": "fees.md"})),
        ("42", Document(None, "text", metadata={"sku": 42})),
    ],
)
def test_evidence_is_known_by_any_of_its_names(label, hit):
    assert result("recall", trace(search("q", hit)), case(needs=[label]), id_key="sku").score == 1


def test_an_id_in_another_source_is_not_the_evidence():
    hit = Document("a", source="tickets")
    assert result("recall", trace(search("q", hit)), case(needs=["docs:a"])).status == "fail"


def test_recall_spans_searches_and_tools():
    both = trace(search("q", "a"), tool("payouts", {}, "b"))
    assert result("recall", both, case(needs="ab")).status == "pass"


PASSAGE = "The standard plan charges 2.9% on every card payment made in a shop or online."


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (f"Fees. {PASSAGE.upper()} Other plans differ.", "pass"),
        ("The standard plan charges 2.9% on every card payment", "pass"),
        (PASSAGE.replace("2.9", "1.9"), "fail"),
        ("The standard plan", "fail"),
        (None, "error"),
    ],
)
def test_passages_match_by_text(text, status):
    hits = trace(search("q", Document(None, text)))
    assert result("recall", hits, case(relevant_passages=[PASSAGE])).status == status


def test_a_case_labelled_both_ways_uses_the_kind_that_the_hits_have():
    both = case(needs="a", relevant_passages=[PASSAGE])
    for hit in (Document(None, PASSAGE), Document("a"), Document("a", PASSAGE)):
        checks = outcome(trace(search("q", hit)), both).checks
        assert (checks["recall"].score, checks["precision"].score) == (1, 1)


@pytest.mark.parametrize(
    "unknown",
    [
        trace(search("q", Document(None, "no id"))),
        trace(search("q", documents=None)),
        trace(search("q", "x"), gap="1 of 3 spans never arrived"),
    ],
)
def test_what_was_not_recorded_is_an_error_and_no_miss(unknown):
    checks = outcome(unknown, case(needs="a")).checks
    assert {checks[name].status for name in ("recall", "precision", "no_early_stop")} == {"error"}


def test_no_search_is_a_miss_only_for_an_agent_whose_searches_are_traced():
    assert result("recall", trace(), case(needs="a")).needs == "@wl.retriever or @wl.tool"
    assert result("recall", trace(has_lookups=True), case(needs="a")).status == "fail"


def test_context_fails_when_a_rerank_cuts_needed_evidence():
    assert result("context", trace(search("q", *"ab"), rerank("b")), case(needs="a")).score == 0
    assert result("context", trace(search("q", *"ab"), rerank("a")), case(needs="a")).score == 1
    assert result("context", trace(search("q", *"ab")), case(needs="a")).status == "skip"


def test_a_tools_result_and_a_later_search_pass_by_a_rerank():
    steps = tool("payouts", {}, "a"), search("q", "x"), rerank("x"), search("r", "b")
    assert result("context", trace(*steps), case(needs="ab")).status == "pass"


@pytest.mark.parametrize(
    ("prompt", "truncated", "status"),
    [(f"Use this: {PASSAGE}", False, "pass"), ("Be brief.", False, "fail"), ("Be", True, "error")],
)
def test_context_reads_the_prompt_where_it_was_recorded(prompt, truncated, status):
    model = Step(kind=StepKind.MODEL, name="chat", prompt=prompt, truncated=truncated)
    steps = search("q", Document("a", PASSAGE)), model
    assert result("context", trace(*steps), case(needs="a")).status == status


@pytest.mark.parametrize("text", [None, ""])
def test_context_does_not_pass_a_hit_that_has_no_text_to_find_in_the_prompt(text):
    bare, whole = Document("a", text), Document("a", PASSAGE)
    model = Step(kind=StepKind.MODEL, name="chat", prompt=PASSAGE)

    def context(*steps, needs="a"):
        found = result("context", trace(*steps, model), case(needs=needs))
        return found.status, found.score

    assert context(search("q", bare)) == ("error", None)
    assert context(search("q", bare), rerank(whole)) == ("pass", 1)
    assert context(search("q", bare, Document("b", "Cats purr.")), needs="ab") == ("fail", 0)
