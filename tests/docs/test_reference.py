"""The reference leaves out nothing that the product offers, and its examples work."""

import dataclasses
import inspect
import json
import re
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import whichlayer
import whichlayer_collector
import whichlayer_evaluators
from docs.pages import ROOT, follows, missing_from
from docs.project import add_column, replace_in, trials
from judge_server import JudgeServer
from whichlayer_app._cli.commands import app
from whichlayer_app._pytest_plugin import pytest_addoption
from whichlayer_collector import Step, Trace
from whichlayer_evaluators import Bucket, Case, Layer
from whichlayer_evaluators._scoring.scorer import Scorer
from whichlayer_evaluators._settings import Settings

RUN = "whichlayer run agent.py:support --cases golden.csv"
# Objects whose keys are names of checks, documents and the like, or that hold the user's own data.
BY_NAME = {"metrics", "checks", "pass_all", "pass_any", "cases_with_k_trials"}
OPAQUE = {"settings", "values", "buckets", "causes", "documents", "decided_by", "features"}
OPAQUE |= {"arguments", "metadata", "output", "tags"}


def commands(group, *path):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *path, name)
        elif not command.hidden:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands(get_command(app)))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_a_section_with_every_flag(name):
    options = [each for each in COMMANDS[name].params if each.param_type_name == "option"]
    flags = [each.opts[0] for each in options if not each.hidden]
    assert missing_from("commands.md", [*name.split(), *flags], under=name) == []


def test_every_option_of_the_pytest_plugin_is_given():
    parser = pytest.Parser(_ispytest=True)
    pytest_addoption(parser)
    flags = [each.names()[0] for each in parser.getgroup("whichlayer").options]
    assert flags and missing_from("commands.md", flags, under="pytest") == []


def test_every_setting_is_given():
    schema = Settings.model_json_schema()
    keys = {
        key for each in (schema, *schema["$defs"].values()) for key in each.get("properties", ())
    }
    # `root` is the folder in which the settings were found.
    assert missing_from("settings.md", keys - {"root"}) == []


def test_every_variable_is_given():
    names = {
        name
        for folder in ("sdk", "collector", "evaluators", "app")
        for file in (ROOT / folder).glob("whichlayer*/**/*.py")
        for name in re.findall(r"WHICHLAYER_[A-Z_]+", file.read_text("utf-8"))
    }
    assert names and missing_from("settings.md", names, under="Environment variables") == []


@pytest.mark.parametrize("package", [whichlayer, whichlayer_collector, whichlayer_evaluators])
def test_every_public_name_is_given_with_its_keywords(package):
    functions = filter(inspect.isfunction, (getattr(package, name) for name in package.__all__))
    keywords = [
        parameter.name
        for function in functions
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY
    ]
    assert missing_from("python.md", [*package.__all__, *keywords]) == []


@pytest.mark.parametrize("record", [Trace, Step])
def test_every_field_that_a_check_sees_is_given(record):
    fields = [field.name for field in dataclasses.fields(record) if field.name[0] != "_"]
    assert missing_from("python.md", fields, under="What a check sees") == []


def test_every_column_check_bucket_and_layer_is_given():
    columns = set(inspect.signature(Case).parameters) - {"metadata"}
    assert missing_from("golden-sets.md", columns, under="Columns") == []
    checks = Scorer(Settings(require_citations=True)).layers
    assert missing_from("checks.md", (name.partition("@")[0] for name in checks)) == []
    assert missing_from("causes.md", (each.value for each in Bucket), under="Buckets") == []
    assert missing_from("causes.md", (each.value for each in Layer), under="Causes") == []


def keys_of(value, name=None):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item)
    elif isinstance(value, dict) and name not in OPAQUE:
        for key, item in value.items():
            if name not in BY_NAME:
                yield key
            yield from keys_of(item, key)


@pytest.mark.parametrize(
    ("section", "command"),
    [
        ("Reports", "report demo-after"),
        ("Comparisons", "compare demo-before demo-after --point-worth 1 --switch-cost 1"),
        ("Traces", "traces --limit 5"),
    ],
)
def test_every_key_of_the_demos_json_is_given(section, command, demo):
    demo.copy_here()
    printed = CliRunner().invoke(app, f"{command} --format json", catch_exceptions=False).stdout
    keys = set(keys_of(json.loads(printed)))
    assert keys and missing_from("json.md", keys, under=section) == []


@follows("python.md")
def test_runs_are_made_read_compared_gated_and_judged(page, terminal):
    then = (
        "assert [trial.case for trial in failed] == ['delivery'] * 3\n"
        "assert rate.at_least == rate.mean == rate.at_most == 0.75\n"
        "assert len(frame) == 12"
    )
    assert "retrieval" in terminal.python(page.take("python", "evaluate(") + then)
    then = "print(*(trial.case for trial in run.trials() if trial.passed))"
    assert terminal.python(page.take("python", "score(") + then) == "refund\n"

    terminal.run(RUN)
    then = "assert verdict.exit_code == 1 and len(changes)"
    assert "Layer: retrieval" in terminal.python(page.take("python", "gate(") + then)

    def likes_answers(request):
        return {"reasoning": "By its tone.", "answer": "have that information" not in str(request)}

    with JudgeServer(likes_answers) as judge:
        page.stand_ins["http://127.0.0.1:11434/v1"] = judge.url
        terminal.python(page.take("python", "Judge("))
    judged = trials(terminal.report())
    assert judged["refund"]["checks"]["is_polite"]["status"] == "pass"
    assert judged["weather"]["checks"]["is_polite"]["reason"] == "the judge finds it rude"


@follows("settings.md")
def test_the_settings_shape_a_run(page, terminal):
    page.settings("[targets]")
    terminal.run(page.quotes("whichlayer run"))
    report = terminal.report()
    missed = trials(report)["delivery"]
    assert len(report["trials"]) == 12
    assert (missed["checks"]["recall@10"]["status"], missed["outcome_cost"]) == ("fail", 1)


@follows("checks.md")
def test_constraints_and_own_checks_decide_trials(page, terminal):
    constraints = page.take("toml", "[[constraints]]")
    page.save("my_checks.py", "python", "def searched_once")
    own = page.quotes('checks = ["my_checks.py:searched_once"]')
    Path("whichlayer.toml").write_text(f"{own}\n{constraints}")
    add_column("scenario", "refunds")
    replace_in("agent.py", '"text": text', '"text": text, "updated": "2020-01-01"')
    replace_in("agent.py", "hits = search(question)", "hits = search('it') + search(question)")
    terminal.run(RUN)
    trial = trials(terminal.report())["refund"]
    assert "too old" in trial["checks"]["constraints"]["reason"]
    assert trial["checks"]["searched_once"]["reason"] == "it searched 2 times"
    assert trial["bucket"] == "lucky"
