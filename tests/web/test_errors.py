def test_an_unknown_address_gets_a_page(client):
    reply = client.get("/nowhere")
    assert reply.status_code == 404
    assert "There is no page at this address." in reply.text
