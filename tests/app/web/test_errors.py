def test_an_unknown_address_gets_a_page(client):
    reply = client.get("/nowhere")
    assert reply.status_code == 404
    assert "There is no page at this address." in reply.text


def test_a_message_for_the_terminal_reads_as_a_sentence_with_its_commands_as_code(client):
    said = client.get("/runs/latest").text
    assert "There are no runs here yet." in said
    assert "<code>whichlayer demo</code>" in said
    assert "`" not in said


def test_markup_in_a_message_stays_text(demo_home, client):
    said = client.get("/runs/`whichlayer <b>`").text
    assert "&lt;b&gt;" in said
    assert "<b>" not in said


def test_a_missing_trace_leads_back_to_the_traces(client):
    assert 'href="/traces">Go to the traces' in client.get("/traces/abc").text
