from uuid import UUID

import pytest

import whichlayer as wl
from whichlayer_collector._dialects import assemble
from whichlayer_collector._store import Store

ID = "ab" * 16


@wl.agent
def support(question):
    return "A refund takes 5 days."


@pytest.fixture
def stored():
    def read(trace_id=ID):
        assert wl.flush()
        with Store.open() as store:
            store.take_in_files()
            found = store.feedback.of([trace_id]).get(trace_id)
        return found and (found.thumb, found.comment)

    return read


def test_an_application_learns_the_id_outside_its_agent_and_rates_the_answer(stored):
    wl.init()
    with wl.step("request"):
        answer, trace_id = support("How long?"), wl.trace_id()
    wl.feedback(0, comment="Mine took 9.", trace_id=trace_id)
    assert stored(trace_id) == ("down", "Mine took 9.")
    with Store.open() as store:
        [trace] = assemble(store.spans(trace_id))
    assert (trace.name, trace.question, trace.answer) == ("support", "How long?", answer)
    assert (trace.gap, trace.steps) == (None, ())


def test_without_an_id_it_is_for_the_current_trace_and_with_none_for_no_trace(stored):
    wl.init()
    with wl.agent("support"):
        wl.feedback(True)
        wl.feedback(False, trace_id=None)
        trace_id = wl.trace_id()
    assert stored(trace_id) == ("up", None)


def test_scores_and_ids_are_taken_as_applications_have_them(stored):
    wl.init()
    for score, trace_id, thumb in [
        (1.0, ID.upper(), "up"),
        (-1, UUID(ID), "down"),
        ("Up", int(ID, 16), "up"),
        ("0", str(UUID(ID)), "down"),
        (None, ID, "none"),
    ]:
        wl.feedback(score, trace_id=trace_id)
        assert stored() == (thumb, None)


def test_a_mistake_is_logged_and_never_raised(stored, caplog):
    wl.feedback(1, trace_id=ID)
    wl.init()
    for score in 4, 0.5, [], "private words":
        wl.feedback(score, trace_id=ID)
    for trace_id in "private words", "0" * 32, -1, object():
        wl.feedback(1, trace_id=trace_id)
    wl.feedback(1)
    assert stored() is None
    assert len(caplog.records) == 4
    for words in "wl.init()", "the score is", "32 hex digits", "no trace_id":
        assert words in caplog.text
    assert "private" not in caplog.text


def test_a_comment_is_masked_redacted_or_withheld_before_it_leaves(written):
    wl.init(redact="[0-9]{16}")
    wl.feedback(0, "card 4242424242424242, password: hunter2hunter2 \ud83d", ID)
    wl.init(capture_content=False)
    wl.feedback(0, "unsaid", ID)
    sent = written()
    assert sent.count(b"down") == 2
    assert b"card " in sent
    assert not [secret for secret in (b"4242", b"hunter2", b"unsaid") if secret in sent]


def test_it_goes_to_the_endpoint_with_the_spans(receiver):
    wl.init(endpoint=receiver.url)
    wl.feedback("down", "slow", ID)
    assert wl.flush()
    [span] = receiver.spans
    assert (span.trace_id, span.attributes["whichlayer.feedback.comment"]) == (ID, "slow")


def test_an_evaluation_records_none(trial, stored):
    wl.init()
    trace = trial(lambda question: wl.feedback(0, trace_id=ID) or wl.feedback(0) or "Done.")
    assert (stored(), trace.steps) == (None, ())


def test_with_export_off_it_goes_through_the_applications_provider(program):
    printed = program(f"""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        import whichlayer as wl
        provider, exporter = TracerProvider(), InMemorySpanExporter()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        trace.set_tracer_provider(provider)
        wl.init(export=False)
        wl.feedback(1, trace_id="{ID}")
        [span] = exporter.get_finished_spans()
        print(span.name, hex(span.context.trace_id), *span.attributes.values())
    """)
    assert printed == f"whichlayer.feedback 0x{ID} up"
