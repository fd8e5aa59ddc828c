"""Forms as they were last sent, so that the page which shows one can have a plain address.

A browser cannot go back to a page that was the answer to a POST.
"""

import secrets
import threading
from typing import NamedTuple

from starlette.datastructures import FormData

_REMEMBERED = 50


class FormDraft(NamedTuple):
    sent: FormData
    refusal: str = ""
    reloaded: bool = False


class Drafts:
    def __init__(self) -> None:
        self._drafts: dict[str, FormDraft] = {}
        self._changing = threading.Lock()

    def keep(self, draft: FormDraft) -> str:
        with self._changing:
            self._drafts[id := secrets.token_hex(8)] = draft
            if len(self._drafts) > _REMEMBERED:
                del self._drafts[next(iter(self._drafts))]
        return id

    def find(self, id: str) -> FormDraft | None:
        return self._drafts.get(id)
