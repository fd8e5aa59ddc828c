from whichlayer_collector._store import Store, TrialRecord


def add(store, run, case, marks, text):
    record = TrialRecord(case, 0, None, "wrong", None, f"of {case}", {"case": case}, marks, text)
    store.runs.put_trials(run.id, [record], {})


def test_trials_are_found_by_all_their_marks_and_words_as_last_saved(store_url):
    with Store.open(store_url) as store:
        run, other = (store.runs.create(name, {}, [(c, {}) for c in "abc"]) for name in "xy")

        def found(marks=(), words=(), skip=0, **columns):
            count, page = store.runs.search(run.id, marks, words, skip, 2, **columns)
            return count, "".join(data["case"] for data in page)

        add(store, run, "c", ("fee", "late"), "GRÖSSE 5%")
        add(store, run, "b", ("fees",), "Größe 50")
        add(store, run, "a", ("fee",), "nul \0")
        add(store, other, "a", ("fee",), "5%")
        assert (found(), found(skip=2), found(skip=10**20)) == ((3, "ab"), (3, "c"), (3, ""))
        assert (found(["fee"]), found(["fee", "late"])) == ((2, "ac"), (1, "c"))
        assert (found(words=["größe"]), found(words=["5%"])) == ((2, "bc"), (1, "c"))
        assert (found(bucket="wrong"), found(scenario="of b")) == ((3, "ab"), (1, "b"))
        assert found(["fee"], bucket="wrong") == (2, "ac")
        assert found(words=["5%"], scenario="of a") == (0, "")
        add(store, run, "c", ("early",), "")
        assert (found(["late"]), found(["early"])) == ((0, ""), (1, "c"))
        count, page = store.runs.newest(1, 5)
        assert (count, [record.name for record in page]) == (2, ["x"])
