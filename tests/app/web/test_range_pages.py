"""The pages of a run with many ungraded trials."""

import html
import re

import pytest

from part_graded import part_graded


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


@pytest.fixture
def runs():
    old = part_graded(passed=8, failed=2, ungraded=0, name="old")
    return old, part_graded(passed=1, failed=3, ungraded=6, name="new")


@pytest.mark.parametrize("ending", ["", "/report?format=html"])
def test_a_runs_page_and_file_lead_with_the_range(runs, client, ending):
    old, new = (words(client.get(f"/runs/{run.id}{ending}").text) for run in runs)
    assert "Pass rate 10% to 70% 1 passed, 3 failed, 6 ungraded" in new
    assert "Factuality 10% to 70%" in new
    assert "fees 1 /4 6 10% to 70% -" in new
    assert "rests on few of the trials" in new
    assert "Pass rate 80% 8 of 10" in old
    assert "rests on few" not in old


def test_the_list_and_its_chart_give_the_range_and_no_point(runs, client):
    page = client.get("/").text
    assert "10% to 70% 6 ungraded" in words(page)
    assert "rests on few trials" in page
    chart = re.search(r'(?s)<svg class="trend".*?</svg>', page)[0]
    assert "new: 10% to 70% (6 ungraded)" in chart
    assert (chart.count("<circle"), chart.count('class="join"')) == (1, 0)


def test_the_comparison_leads_with_the_ranges(runs, client):
    page = words(client.get("/compare").text)
    assert "The pass rate is 80% in old, and 10% to 70% in new" in page
    assert "fees 80% 10% to 70%" in page


def test_they_are_accessible(runs, page, assert_accessible):
    for address in "/", f"/runs/{runs[1].id}", "/compare":
        page.goto(address)
        assert_accessible(page)
