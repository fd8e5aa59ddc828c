import socket
import sys

import pytest

from whichlayer_collector._store import Store, StoreError


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_the_usual_forms_of_url_open(postgres_url, scheme):
    with Store.open(postgres_url.replace("postgresql", scheme, 1)) as store:
        assert store.counts() == (0, 0)


def test_commits_wait_for_the_disk_whatever_the_default(postgres_url):
    url = f"{postgres_url}?options=-c%20synchronous_commit%3Doff"
    with Store.open(url) as store, store._database.writing() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


def test_each_transaction_makes_its_own_settings_and_leaves_none(postgres_url):
    """Behind PgBouncer, each transaction gets a session that others have used and will use."""
    url = f"{postgres_url}?options=-c%20synchronous_commit%3Doff"
    settings = "SELECT current_setting('synchronous_commit'), current_setting('lock_timeout')"
    with Store.open(url) as store:
        with store._database.reading() as connection:
            assert tuple(connection.exec_driver_sql(settings).one()) == ("off", "0")
            connection.exec_driver_sql("RESET ALL")
            connection.commit()
        with store._database.writing() as connection:
            assert tuple(connection.exec_driver_sql(settings).one()) == ("on", "30s")


def test_a_server_that_is_down_is_named_without_the_password():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        port = not_listening.getsockname()[1]
        with pytest.raises(StoreError, match=f"{port}/evals.*refused") as refusal:
            Store.open(f"postgres://pat:secret@127.0.0.1:{port}/evals?password=secret")
    assert "secret" not in str(refusal.value)


def test_a_missing_driver_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StoreError, match=r"extra \[postgres\]"):
        Store.open(f"postgresql:///evals?host={tmp_path}")
