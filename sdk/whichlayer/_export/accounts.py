"""Which folder of the outbox is an account's, and which spans of another folder it may take.

One URL may serve many accounts, so spans wait in a folder for the credentials that they were made
with. A renewed key looks like another account's, except that the collector has refused the old one.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import pbkdf2_hmac, sha256
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from whichlayer._content import is_secret
from whichlayer._export.encoded import log, spans_are
from whichlayer._export.endpoint import OtlpEndpoint
from whichlayer._export.files import make_folder, span_files, spans_in
from whichlayer._export.permissions import write_private

_REFUSED = "refused"
_NAMES_A_TENANT = re.compile(r"org|tenant|project|space|account|dataset|experiment", re.IGNORECASE)
_ROUNDS = 10_000


class Account:
    def __init__(self, home: Path, endpoint: OtlpEndpoint) -> None:
        self.home = home
        self._endpoint = endpoint
        # Where the first release leaves its files, which say nothing of their credentials.
        self._unowned = home / "outbox" / _digest(endpoint.url)
        sent = sorted([*endpoint.headers, *parse_qsl(urlsplit(endpoint.url).query)])
        credentials = [pair for pair in sent if pair[0] != "user-agent"]
        text = repr([credentials, endpoint.client_certificate]).encode()
        # A slow hash, since the folder's name is logged and a password may be short.
        name = pbkdf2_hmac("sha256", text, str(endpoint).encode(), _ROUNDS).hex()[:16]
        self.folder = home / "outbox" / _digest(str(endpoint)) / name
        tenant = [p for p in credentials if _NAMES_A_TENANT.search(p[0]) and not is_secret(*p)]
        self._tenant = _digest(repr([tenant, os.environ.get("OTEL_SERVICE_NAME")])).encode()

    def note_refused(self) -> None:
        with suppress(OSError):
            make_folder(self.folder, self.home)
            write_private(self.folder / _REFUSED, self._tenant)

    def note_accepted(self) -> None:
        with suppress(OSError):
            (self.folder / _REFUSED).unlink()

    def take_over(self) -> None:
        """Move here the spans that no other account can deliver, and tell of the rest.

        Call it only at the start: a process that was already running has no renewed key.
        """
        self._take(self._unowned)
        self._take(self.folder.parent)
        for folder in self._others():
            with suppress(OSError):
                if (folder / _REFUSED).read_bytes() == self._tenant:
                    self._take(folder)
                    (folder / _REFUSED).unlink()
            if waiting := sum(map(spans_in, span_files(folder))):
                log.warning(
                    "whichlayer: %s waiting for %s under other credentials, in %s. If those were"
                    " this account's, move the files to %s and restart",
                    *(spans_are(waiting), self._endpoint, folder, self.folder.parent),
                )

    def _others(self) -> Iterator[Path]:
        with suppress(OSError):
            yield from (each for each in self.folder.parent.iterdir() if each != self.folder)

    def _take(self, folder: Path) -> None:
        for file in span_files(folder):
            # Another process may have taken or sent it.
            with suppress(OSError):
                make_folder(self.folder, self.home)
                file.rename(self.folder / file.name)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
