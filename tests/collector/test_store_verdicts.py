"""Verdicts, and the names of runs that are yet to be made."""

from concurrent.futures import ThreadPoolExecutor

from whichlayer_collector._store import Store


def test_a_run_has_no_verdict_until_one_is_put_and_then_the_last(store_url):
    with Store.open(store_url) as store:
        run = store.runs.create("old", {}, [])
        assert store.verdicts.get(run.id) is None
        for state in "pending", "failed":
            store.verdicts.put(run.id, {"state": state})
            assert store.verdicts.get(run.id) == {"state": state}


def test_no_numbered_name_is_given_twice(store_url):
    with Store.open(store_url) as store, ThreadPoolExecutor(8) as pool:

        def take(number):
            if number % 2:
                return store.starts.reserve("ask")
            return store.runs.create("ask", {}, [], numbered=True).name

        assert set(pool.map(take, range(24))) == {f"ask-{n}" for n in range(1, 25)}


def test_a_start_outdates_the_runs_before_it(store_url):
    with Store.open(store_url) as store:
        store.starts.mark("a")
        first = store.runs.create("a", {}, []).id
        assert not store.starts.any_since(first)
        store.starts.mark(None)
        assert (store.starts.any_since(first), store.starts.any_since(first, "a")) == (True, False)
        store.starts.mark("a")
        assert store.starts.any_since(first, "a")
        assert not store.starts.any_since(store.runs.create("a", {}, []).id)


def test_verdicts_are_read_together(store_url):
    with Store.open(store_url) as store:
        ids = [store.runs.create("run", {}, []).id for _ in range(3)]
        for id in ids[1:]:
            store.verdicts.put(id, {"of": id})
        assert store.verdicts.get_many(ids[:2]) == {ids[1]: {"of": ids[1]}}


def test_of_marks_and_claims_that_come_at_once_one_holds_and_the_settings_stay(store_url):
    with Store.open(store_url) as store, ThreadPoolExecutor(8) as pool:
        ids = [store.runs.create("run", {"k": 1}, []).id for _ in range(8)]

        def mark_and_claim(id):
            store.runs.set_baseline(id, {"by": id})
            return store.runs.change_process(ids[0], lambda now: now.process or {"by": id}).process

        claims = list(pool.map(mark_and_claim, ids))
        runs = store.runs.all()
        assert claims == [runs[-1].process] * 8
        assert [run.baseline["by"] == run.id for run in runs if run.baseline] == [True]
        assert [run.settings for run in runs] == [{"k": 1}] * 8
