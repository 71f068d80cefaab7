"""The little that runner needs to know about a source's address."""

import ipaddress
import re
from typing import Literal
from urllib.parse import unquote, urlsplit

SCHEMES = ("http://", "https://", "s3://")
AUTHORITY = re.compile(r"(\w+://)(?:[^/?#]*@)?([^/?#]*)")
PROMISES: dict[str, Literal["pdf", "txt"]] = {".pdf": "pdf", ".txt": "txt"}


def is_url(source: str) -> bool:
    return source[:8].lower().startswith(SCHEMES)


def host_of(url: str) -> str:
    """The host and port, or the bucket."""
    match = AUTHORITY.match(url)
    return match[2].lower() if match else ""


def without_password(text: str) -> str:
    return AUTHORITY.sub(r"\1\2", text) if "@" in text else text


def file_name(source: str) -> str:
    return (unquote(urlsplit(source).path) if is_url(source) else source).rpartition("/")[2]


def promised_type(source: str) -> Literal["pdf", "txt"] | None:
    return PROMISES.get(source.partition("?")[0][-4:].lower())


def looks_private(host: str) -> bool:
    """Judged by the name alone, so fit for pacing but not for guarding."""
    name = urlsplit(f"//{host}").hostname or ""
    try:
        return not ipaddress.ip_address(name).is_global
    except ValueError:
        return name == "localhost"
