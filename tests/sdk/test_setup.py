import doctest
import inspect
import random

import pytest

import whichlayer as wl
from whichlayer._runtime import Capture


def ask():
    def agent(question):
        wl.step(lambda: None)()
        return "Yes."

    return wl.agent(agent)("q")


def test_nothing_is_recorded_before_init(tmp_path):
    assert ask() == "Yes."
    wl.escalate(), wl.cite("a"), wl.evidence("a"), wl.usage(model="m"), wl.tag(user="u")
    assert (wl.trace_id(), wl.flush(), list(tmp_path.iterdir())) == (None, True, [])


def test_spans_are_in_files_once_the_program_exits(program, traces, tmp_path):
    program("import whichlayer as wl; wl.init(); wl.agent(lambda q: 'Yes.')('fees?')")
    assert len(list((tmp_path / ".whichlayer" / "spans").iterdir())) == 1
    assert [(trace.question, trace.answer) for trace in traces()] == [("fees?", "Yes.")]


def test_a_forked_workers_spans_are_kept(program, traces):
    program("""
        import multiprocessing, whichlayer as wl
        wl.init()
        agent = wl.agent(lambda question: question)
        worker = multiprocessing.get_context("fork").Process(target=agent, args=["child"])
        worker.start(), worker.join(), agent("parent")
    """)
    assert [trace.answer for trace in traces()] == ["child", "parent"]


def test_flush_is_false_when_spans_could_not_be_written(tmp_path):
    (tmp_path / ".whichlayer").write_text("a file in the folder's place")
    wl.init()
    assert (ask(), wl.flush()) == ("Yes.", False)


def test_sampling_keeps_or_drops_a_trace_whole(traces):
    wl.init(sample_rate=0.5)
    for _ in range(200):
        ask()
    kept = traces()
    assert 40 < len(kept) < 160
    assert {(trace.span_count, trace.gap) for trace in kept} == {(2, None)}


@pytest.mark.parametrize(
    "variable", [("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_SAMPLER", "always_off")]
)
def test_otel_variables_turn_off_recording_but_not_trials(monkeypatch, written, trial, variable):
    monkeypatch.setenv(*variable)
    wl.init()
    assert (ask(), written()) == ("Yes.", b"")
    # An evaluation makes its capture, and then asks for this one to be unset.
    Capture()
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    assert len(trial(lambda question: ask()).steps) == 1


@pytest.mark.parametrize(
    "options", [{"sample_rate": 2}, {"redact": "("}, {"redact": 3}, {"capture_content": "false"}]
)
def test_a_wrong_setting_is_refused_by_name(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        wl.init(**options)


def test_seeding_random_neither_repeats_ids_nor_is_disturbed(traces, trial):
    ids = set()
    for _ in range(2):
        random.seed(7)
        ask()
        ids.add(trial(lambda question: "Yes.").id)
        assert random.random() == random.Random(7).random()
    assert len(ids | {trace.id for trace in traces()}) == 4


THEIRS = """
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
"""


@pytest.mark.parametrize("export", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_the_applications_provider_is_joined_whenever_it_is_set(program, traces, order, export):
    ours = f"import whichlayer as wl; wl.init(export={export})"
    use = """
        tracer = trace.get_tracer("app")
        with wl.agent("bot", question="q"):
            tracer.start_span("inside").end()
        assert wl.flush() and trace.get_tracer_provider() is provider
        tracer.start_span("outside").end()
        print(*(span.name for span in exporter.get_finished_spans()), sep=",")
    """
    assert program(*[THEIRS, ours][::order], use) == "inside,invoke_agent bot,outside"
    assert [(t.span_count, t.gap) for t in traces()] == ([(2, None)] if export else [])


def test_importing_and_scoring_touch_no_network_file_or_global(program, tmp_path):
    program("""
        import logging, os, sys, threading
        from opentelemetry import trace
        def globals_now():
            return (sys.excepthook, threading.excepthook, trace.get_tracer_provider(),
                    threading.active_count(), logging.root.handlers[:], dict(os.environ))
        contacts = []
        def refuse(event, arguments):
            if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
                contacts.append(arguments)
                raise OSError("no network")
        sys.addaudithook(refuse)
        before = globals_now()
        import whichlayer, whichlayer_collector, whichlayer_evaluators
        assert globals_now() == before and not os.listdir()
        with open("golden.csv", "w") as file:
            file.write("question,expected_answer\\nWhat is the fee?,The fee is 2%.\\n")
        asked = []
        whichlayer_evaluators.evaluate(lambda q: asked.append(q) or "The fee is 2%.", "golden.csv")
        assert asked and not contacts
    """)


@pytest.mark.parametrize(("name", "ignored"), [(".whichlayer", True), ("data", False)])
def test_span_files_are_kept_out_of_git_where_the_folder_is_ours(
    written, monkeypatch, tmp_path, name, ignored
):
    monkeypatch.setenv("WHICHLAYER_HOME", str(tmp_path / name))
    wl.init()
    wl.agent(lambda question: "a")("q")
    assert written()
    assert (tmp_path / name / ".gitignore").exists() is ignored


@pytest.mark.parametrize("name", wl.__all__)
def test_each_public_name_describes_its_arguments_and_has_an_example_that_runs(name):
    thing = getattr(wl, name)
    assert all(f"{each}: " in thing.__doc__ for each in inspect.signature(thing).parameters)
    example = doctest.DocTestParser().get_doctest(thing.__doc__, {"wl": wl}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
