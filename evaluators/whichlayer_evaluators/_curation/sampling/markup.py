"""The text of a post that was exported as HTML."""

import html
import re

_IS_HTML = re.compile(
    r"\s*<(?:p|b|strong|em|div|html|body|span|h\d|ul|ol|pre|blockquote|aside)\b|.*<br ?/?>", re.I
)
# Forums put the quote of an earlier post, and the preview of a link, in an aside.
_UNSEEN = re.compile(r"<(style|script|aside)\b.*?(?:</\1>|\Z)", re.I | re.DOTALL)
_BREAK = re.compile(r"<(?:br\b[^<>]*+|/(?:p|div|li|h\d|pre|tr|blockquote))>", re.I)
_TAG = re.compile(r"</?[a-z!][^<>]*+>", re.I)


def without_markup(text: str) -> str:
    """Text that only mentions a tag, as a question about HTML may, stays as it is."""
    if not _IS_HTML.match(text) or ("</" not in text and not _BREAK.search(text)):
        return text
    bare = html.unescape(_TAG.sub("", _BREAK.sub("\n", _UNSEEN.sub("", text))))
    return "\n".join(line.rstrip() for line in bare.splitlines() if line.strip()).strip()
