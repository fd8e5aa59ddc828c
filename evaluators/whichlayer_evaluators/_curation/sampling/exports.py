"""Questions and their accepted answers, from an export of tickets, forum posts or chat."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby

from whichlayer_collector import Turn
from whichlayer_evaluators._cases import plain_key
from whichlayer_evaluators._cases.tables import Table
from whichlayer_evaluators._curation.sampling.platforms import read_posts
from whichlayer_evaluators._curation.sampling.posts import Post, order_of, posts_of, time_of
from whichlayer_evaluators._curation.sampling.user_question import UserQuestion
from whichlayer_evaluators._model import InputError, listed, shortened
from whichlayer_evaluators._scoring.text import fold, terms, word_set

_CUSTOMERS = word_set("customer enduser requester visitor client contact lead inbound incoming")
_ASKERS = _CUSTOMERS | word_set("user human asker question op")
_STAFF = word_set(
    "staff support supportagent humanagent operator admin moderator teammate expert answer"
)
_NOT_SAID = word_set("system tool function note internal event developer")
_BOT = re.compile(r"(?<![a-z])(?:assistant|ai|(?:chat|auto)?bot|model|gpt|llm|virtual)(?![a-z])")
_PLEASANTRIES = word_set(
    """hi hello hey thanks thank thx ok okay great perfect cool bye goodbye cheers lot got good
    morning afternoon evening day nice works worked helps helped help welcome problem glad sure
    awesome today anyone happy"""
)
_MOST_HISTORY = 20


class _Side(Enum):
    ASKER = auto()
    PERSON = auto()
    BOT = auto()


@dataclass(frozen=True, slots=True)
class Export:
    questions: list[UserQuestion]
    warnings: tuple[str, ...]


def read_export(
    source: str,
    *,
    question: str | None = None,
    answer: str | None = None,
    staff: Collection[str] = (),
    bots: Collection[str] = (),
    since_ns: int | None = None,
) -> Export:
    """`staff` and `bots` are roles or authors: whose replies may be references, and whose not."""
    table = read_posts(source)
    posts = [post for post in posts_of(table, question, answer) if not post.hidden]
    speakers = _Speakers(posts, staff, bots, table.name)
    threads: dict[str, list[Post]] = {}
    parents = {post.thread for post in posts}
    spoken = any(post.role or post.accepted is not None for post in posts)
    repeated = len({post.id for post in posts}) < len(posts) and spoken
    for post in posts:
        own = post.id if post.id in parents or repeated else None
        threads.setdefault(post.thread or own or post.place, []).append(post)
    apart = parents == {None} and len(threads) == len(posts)
    if apart and any(map(speakers.replies, posts)) and not any(post.answer for post in posts):
        table.warnings.add("no column names the conversation, so the rows are read as one.")
        threads = {table.name: posts}
    marked = any(post.accepted is not None for post in posts)
    questions: list[UserQuestion] = []
    for name, thread in threads.items():
        if since_ns is not None:
            _require_times(thread, table.name)
        origin = (thread[0].id or name) if name == thread[0].place else name
        questions += _questions(_in_order(thread, table), origin, speakers, marked)
    if speakers.doubted:
        table.warnings.add(
            f"the replies of {listed(sorted(speakers.doubted))} may be an AI's, so they are no "
            "references. If people wrote them, give --staff NAME."
        )
    if since_ns is not None:
        questions = [each for each in questions if (each.time_ns or 0) >= since_ns]
    return Export(questions, table.warnings.all())


class _Speakers:
    def __init__(
        self, posts: Sequence[Post], staff: Collection[str], bots: Collection[str], file: str
    ) -> None:
        names = {name for post in posts for name in (post.role, post.author) if name}
        keys = set(map(plain_key, names))
        if unknown := [name for name in (*staff, *bots) if plain_key(name) not in keys]:
            has = f"It has {listed(sorted(names), most=12)}." if names else "It names none."
            raise InputError(f"{file}: no role or author is called {listed(unknown)}. {has}")
        self._staff, self._bots = set(map(plain_key, staff)), set(map(plain_key, bots))
        # A help desk calls its people agents, and so do we the AI. Its other roles tell which.
        self._agent_is_person = bool(keys & _CUSTOMERS) or any(map(_is_bot, names))
        self.doubted: set[str] = set()

    def replies(self, post: Post) -> bool:
        """Its role is one that answers. In a list of tickets, a role may be the asker's job."""
        return _is_bot(post.role) or plain_key(post.role) in {"agent", *self._staff, *_STAFF}

    def side(self, post: Post, first: Post) -> _Side:
        role, author = plain_key(post.role), plain_key(post.author)
        if self._bots & {role, author}:
            return _Side.BOT
        if self._staff & {role, author}:
            return _Side.PERSON
        if _is_bot(post.role) or (_is_bot(post.author) and role not in _ASKERS):
            return _Side.BOT
        label = role or author
        if label in _ASKERS and not post.accepted:
            return _Side.ASKER
        if label in _STAFF or post.accepted or (label == "agent" and self._agent_is_person):
            return _Side.PERSON
        if label != "agent" and (
            post is first or (label and (post.role, post.author) == (first.role, first.author))
        ):
            return _Side.ASKER
        if post.accepted is not None:
            return _Side.PERSON
        if label:
            self.doubted.add(post.role or post.author)
        return _Side.BOT


def _is_bot(name: str) -> bool:
    return bool(_BOT.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _questions(
    thread: Sequence[Post], origin: str, speakers: _Speakers, marked: bool
) -> Iterator[UserQuestion]:
    said = [p for p in thread if (p.title or p.body) and plain_key(p.role) not in _NOT_SAID]
    if not said:
        return
    if all(post.answer for post in said) or not any(
        post.role or post.author or post.accepted is not None for post in said
    ):
        # With neither speakers nor answers, a later row may as well be a reply.
        yield from _pairs(said if any(post.answer for post in said) else said[:1], origin)
        return
    sides = [(speakers.side(post, said[0]), post) for post in said]
    turns = [(asks, list(run)) for asks, run in groupby(sides, lambda each: each[0] is _Side.ASKER)]
    history = list(said[0].history)
    opened = False
    for index, (asks, run) in enumerate(turns):
        posts = [post for _, post in run]
        words = _joined(posts, titled=asks and not opened)
        if asks and not _is_pleasantry(words):
            # A thread's accepted answer is to its opening question, wherever it stands.
            whole = marked or any(post.answer for post in posts)
            after = (
                sides if whole else [each for _, t in turns[index + 1 : index + 2] for each in t]
            )
            replies = [
                post.body
                for side, post in after
                if side is _Side.PERSON
                and (post.accepted if marked else not _is_pleasantry(post.body))
            ]
            own = next((post.answer for post in posts if post.answer), None)
            answer = own or "\n\n".join(replies) or None
            yield UserQuestion(
                words, origin, tuple(history[-_MOST_HISTORY:]), answer, time_of(posts[0])
            )
            if whole:
                return
            opened = True
        history.append(Turn("user" if asks else "assistant", words))


def _pairs(posts: Sequence[Post], origin: str) -> Iterator[UserQuestion]:
    """Rows that each hold a question, and perhaps its answer."""
    history: list[Turn] = []
    for post in posts:
        words = _joined([post], titled=not history)
        earlier = post.history or tuple(history[-_MOST_HISTORY:])
        if not _is_pleasantry(words):
            yield UserQuestion(words, origin, earlier, post.answer or None, time_of(post))
        history.append(Turn("user", words))
        if post.answer:
            history.append(Turn("assistant", post.answer))


def _joined(posts: Sequence[Post], *, titled: bool) -> str:
    body = "\n".join(dict.fromkeys(post.body for post in posts if post.body))
    title = posts[0].title if titled or not body else ""
    return body if body.startswith(title.rstrip(".…")) else f"{title}\n\n{body}".strip()


def _is_pleasantry(words: str) -> bool:
    """A greeting or thanks. "Why?" has no content word either, but asks something."""
    if len(words) > 80:
        return False
    found = [fold(term.text) for term in terms(words)]
    return set(found) <= _PLEASANTRIES and (bool(found) or "?" not in words)


def _in_order(thread: list[Post], table: Table) -> list[Post]:
    """By time where every post has one, since exports often put the newest first."""
    if thread[1:] and any(post.time for post in thread):
        if order := order_of(thread):
            thread = [thread[place] for place in order]
        else:
            doubt = "this conversation's times are not clear, so its rows are read in their order."
            table.warnings.add(doubt, thread[0].place)
    title = next((post.title for post in thread if post.title), "")
    return [replace(post, title=post.title or title) if post.body else post for post in thread]


def _require_times(thread: Sequence[Post], file: str) -> None:
    for post in thread:
        if (post.title or post.body) and time_of(post) is None:
            fault = f"'{shortened(post.time)}' is not a clear time" if post.time else "no time"
            raise InputError(
                f"{file}, {post.place}: {fault}, which --since needs. Give a created_at column "
                "with times such as 2025-03-01 14:30, or leave --since out."
            )
