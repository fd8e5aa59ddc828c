import re
from datetime import timedelta
from pathlib import Path

import pytest

from whichlayer_evaluators import InputError
from whichlayer_evaluators._settings import load_settings, write_starter


def load(text, encoding="utf-8"):
    Path("whichlayer.toml").write_bytes(text.encode(encoding))
    return load_settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'cases = "größe.csv"\r\n',
        'cases\xa0=\xa0"größe.csv"',
        '```toml\ncases = "größe.csv"\n```',
        '[tool.whichlayer]\ncases = "größe.csv"',
    ],
)
def test_settings_are_read_however_they_were_saved(text, encoding):
    assert load(text, encoding).cases == "größe.csv"


def test_the_nearest_settings_count_up_to_the_repositorys_root(tmp_path):
    (inner := tmp_path / "a" / "b").mkdir(parents=True)
    Path("pyproject.toml").write_text("[tool.whichlayer]\ntrials = 2")
    assert (load_settings(inner).trials, load_settings(inner).root) == (2, tmp_path.resolve())
    assert load("trials = 3").trials == 3
    Path("a/.git").mkdir()
    assert load_settings(inner).trials == 1


@pytest.mark.parametrize(("text", "hours"), [("90 days", 2160), ("PT12H", 12)])
def test_an_age_is_a_length_of_time(text, hours):
    [rule] = load(f'[[constraints]]\nmax_age = "{text}"').constraints
    assert rule.max_age == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trails = 3", "Did you mean 'trials'?"),
        ("trials = 0", "trials is 0"),
        ("trials = true", "should be a number"),
        ("timeout = nan", "finite"),
        ("max_steps = 3", "belongs under [limits]"),
        ("[limits]\ntrials = 3", "belongs at the top"),
        ("[costs]\nwrng = 3", "Did you mean 'wrong'?"),
        ("[costs]\nungraded = 3", "has no cost"),
        ("[thresholds]\nrecall = 80", "thresholds.recall is 80"),
        ("[constraints]\nnever_call = ['a']", "double brackets"),
        ("[[constraints]]\nnever_call = 'a'", "should be a list"),
        ("[[constraints]]\nnever_cal = ['a']", "Did you mean 'never_call'?"),
        ("[[constraints]]\nscenario = 'a'", "has no rule"),
        ("[[constraints]]\nmax_age = 90", "length of time"),
        ("[[constraints]]\nmax_age = '90'", "length of time"),
        ("[[constraints]]\nscenario = ''\nnever_call = ['a']", "Fill it in"),
        ("cases = golden.csv", "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(text, cause):
    with pytest.raises(InputError, match=f"whichlayer.toml: .*{re.escape(cause)}"):
        load(text)


def test_every_setting_that_the_starter_suggests_is_valid():
    write_starter(Path())
    text = re.sub(r"(?m)^# (?=\[|\w+ = )", "", Path("whichlayer.toml").read_text())
    assert load(text).constraints[0].never_call == ("issue_refund",)


def test_the_starter_overwrites_nothing():
    Path("golden.csv").write_text("mine")
    load("trials = 2")
    assert write_starter(Path()) == []
    assert (Path("golden.csv").read_text(), load_settings().trials) == ("mine", 2)


def test_an_unknown_key_in_a_named_section_gets_a_suggestion(tmp_path):
    (tmp_path / "whichlayer.toml").write_text("[prices.m]\ninput = 1\noutput = 1\ncache_red = 2")
    with pytest.raises(InputError, match="Did you mean 'cache_read'"):
        load_settings(tmp_path)
