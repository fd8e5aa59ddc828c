"""Regular expressions with possessive quantifiers, which Python 3.10 does not have.

They keep the memory of a search constant. Each pattern must match the same text without them.
"""

import re
import sys

_POSSESSIVE = re.compile(r"(?<=[*+}])\+")


def without_possessives(pattern: str) -> str:
    return _POSSESSIVE.sub("", pattern)


def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(
        pattern if sys.version_info >= (3, 11) else without_possessives(pattern), flags
    )
