"""A model's reasoning, which some servers leave in the text of its answer."""

import re

_THOUGHT = (
    r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratch_?pad"
    r"|(?:inner|internal)[_-](?:monologue|thoughts?)|(?:thought|thinking)[_-]process"
    r"|chain[_-]of[_-]thought)"
)
_OPENS = (
    rf"<{_THOUGHT}(?: [^<>\n]{{0,200}})?(?<!/)>|\[think\]|◁think▷|<\|channel>thought"
    r"|<\|(?:begin_of_thought|start_thinking)\|>|<details type=\"reasoning\"[^<>]{0,200}>"
)
_CLOSES = rf"</{_THOUGHT} ?>|\[/think\]|◁/think▷|<channel\|>|<\|(?:end_of_thought|end_thinking)\|>"
_AROUND_THE_REPLY = (
    r"</?(?:answer|final|final_answer|response|reply|output)>"
    r"|<\|(?:(?:begin|end)_of_solution|(?:start|end)_response)\|>"
)
_TAG = re.compile(
    rf"(?P<code>```.*?```|`[^`\n]{{1,400}}`)|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})"
    rf"|{_AROUND_THE_REPLY}",
    re.IGNORECASE | re.DOTALL,
)
_CUE = re.compile(r"[<◁]|\[/?(?:THINK|think)\]")
_MESSAGE_END = re.compile(r"<\|(?:end|return|call)\|>|(?=<\|start\|>)")
_CHANNEL = re.compile(r"<\|channel\|> ?(\w++)(?:[^<]|<\|constrain\|>){0,200}+<\|message\|>")
_BARE_FINAL = "assistantfinal"
"""What is left of the last channel's header when special tokens are skipped in decoding."""


def without_reasoning(answer: str) -> str:
    """Only what the model says to the user. It is empty if the model never stopped reasoning."""
    if answer.startswith("analysis") and _BARE_FINAL in answer:
        answer = answer.rpartition(_BARE_FINAL)[2].strip()
    if not _CUE.search(answer):
        return answer
    return _outside_tags(_final_channel(answer))


def _final_channel(answer: str) -> str:
    """In the harmony format, the messages of the `final` channel."""
    first = _CHANNEL.search(answer)
    if first is None or answer.count("`", 0, first.start()) % 2:
        return answer
    parts = _CHANNEL.split(answer)
    channels = zip(parts[1::2], parts[2::2], strict=True)
    messages = (text for name, text in channels if name == "final")
    return "\n".join(_MESSAGE_END.split(text, maxsplit=1)[0] for text in messages).strip()


def _outside_tags(answer: str) -> str:
    kept: list[str] = []
    start = position = 0
    has_reasoned = False
    while tag := _TAG.search(answer, position):
        position = tag.end()
        if tag["code"] or _is_spoken_of(tag):
            continue
        if tag["closes"] and not has_reasoned:
            # The chat template opened it, so all that came before is reasoning.
            kept.clear()
        else:
            kept.append(answer[start : tag.start()])
        if tag["opens"]:
            position = _end_of_block(tag)
        has_reasoned = has_reasoned or bool(tag["opens"] or tag["closes"])
        start = position
    if not start:
        return answer
    return "\n".join(piece.strip() for piece in (*kept, answer[start:]) if piece.strip())


def _end_of_block(opening: re.Match[str]) -> int:
    """A block that is never closed runs to the end of the answer."""
    name = re.match(r"<([\w:-]+)", opening[0])
    closing = re.compile(rf"</{name[1]} ?>" if name else _CLOSES, re.IGNORECASE)
    end = closing.search(opening.string, opening.end())
    return end.end() if end else len(opening.string)


def _is_spoken_of(tag: re.Match[str]) -> bool:
    """Whether it stands as a word in a sentence, as in "Put it in <think> tags"."""
    before = tag.string[max(0, tag.start() - 2) : tag.start()]
    after = tag.string[tag.end() : tag.end() + 2]
    follows_a_word = re.search(r"(?:[\w,] |[\"'(“])\Z", before)
    return bool(follows_a_word and re.match(r" [a-z]|[.,;\"')”]", after))
