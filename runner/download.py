"""A source's bytes on their way in, whichever protocol brings them."""

import hashlib
import tempfile
from collections.abc import Iterable
from email.message import Message
from typing import IO, NamedTuple

from runner import limits
from runner.errors import BackendError, DocumentError
from runner.paths import home
from runner.protocol import Seen

IN_MEMORY = 4_000_000
CHUNK = 256 * 1024


class PassingFailure(Exception):
    """A download failed in a way that may pass."""

    def __init__(self, cause: str, retry_after: float = 0.0, host_silent: bool = False) -> None:
        super().__init__(cause)
        self.retry_after, self.host_silent = retry_after, host_silent


class Download(NamedTuple):
    seen: Seen
    body: IO[bytes] | None
    """None if the source has not changed since it was last seen."""


def check_size(size: int) -> None:
    if size > limits.DOWNLOAD_BYTES:
        raise DocumentError(f"larger than the limit of {limits.DOWNLOAD_BYTES // 10**6} MB")


def spool(chunks: Iterable[bytes], content_type: str, etag: str, modified: str) -> Download:
    """Large bodies wait on disk, so that many downloads at once cannot fill the memory."""
    body = tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(home()))  # noqa: SIM115
    digest, size = hashlib.sha256(), 0
    try:
        for chunk in chunks:
            check_size(size := size + len(chunk))
            digest.update(chunk)
            try:
                body.write(chunk)
            except OSError as error:
                raise BackendError(f"cannot use {home()}: {error.strerror}") from error
    except BaseException:
        body.close()
        raise
    body.seek(0)
    header = Message()
    header["content-type"] = content_type
    charset = header.get_content_charset()
    return Download(Seen(digest.hexdigest(), size, charset, etag, modified), body)
