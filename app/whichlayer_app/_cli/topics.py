"""`whichlayer monitor --topics`."""

from whichlayer_app._cli.filters import read_window
from whichlayer_app._cli.store import open_store
from whichlayer_app._cli.streams import show, tell


def show_topics(wanted: bool, since: str | None, until: str | None, *, scoring: bool) -> None:
    from whichlayer_app._reports import render_topics
    from whichlayer_evaluators import InputError
    from whichlayer_evaluators._live.topics import TopicCoverage, topic_report
    from whichlayer_evaluators._model import counted
    from whichlayer_evaluators._settings import golden_of, load_settings

    if not wanted:
        raise InputError("--since and --until go with --topics.")
    if scoring:
        raise InputError("--topics only reads scores. Score first, with: whichlayer monitor --once")
    since_ns, until_ns = read_window(since or (None if until else "7d"), until)
    settings = load_settings()
    with open_store() as store:
        report = topic_report(
            store, TopicCoverage.of(settings, golden_of(settings)), since_ns, until_ns
        )
        if waiting := store.backlog.size():
            tell(f"Not scored yet: {counted(waiting, 'trace')}. Run: whichlayer monitor --once")
    show(render_topics(report))
