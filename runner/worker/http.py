"""One try at downloading a URL, with a short cause for each way in which it fails."""

import errno
import socket
import ssl
import zlib
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from functools import partial
from gzip import BadGzipFile, GzipFile
from http.client import IncompleteRead, responses
from http.cookiejar import CookieJar
from typing import Any, cast
from urllib.parse import urljoin
from urllib.request import Request

import urllib3
from urllib3 import BaseHTTPResponse, exceptions
from urllib3.util import parse_url

from runner import limits
from runner.download import CHUNK, Download, PassingFailure, check_size, spool
from runner.errors import DocumentError
from runner.protocol import FetchRules, Seen
from runner.urls import host_of, without_password
from runner.version import VERSION
from runner.worker.connections import Visit, credentials, pools_for

TIMEOUT = urllib3.Timeout(connect=10, read=30)
MAY_PASS = {408, 425, 429, 500, 502, 503, 504}
LONGEST_WAIT = 600


def download(url: str, rules: FetchRules, seen: Seen | None) -> Download:
    with Visit(rules.timeout) as visit:
        try:
            result = follow(url, rules, seen, visit)
        except (exceptions.HTTPError, OSError, ValueError, EOFError, zlib.error) as error:
            if not visit.has_expired:
                raise explained(error, visit) from error
        # Cutting the socket can look like the end of a body that has no stated length.
        if visit.has_expired:
            raise DocumentError(f"download took over {rules.timeout:g} s; see fetch.timeout")
        return result


def follow(url: str, rules: FetchRules, seen: Seen | None, visit: Visit) -> Download:
    first = parse_url(url)
    cookies = CookieJar()  # Some publishers redirect until their cookie comes back.
    for _ in range(limits.REDIRECTS + 1):
        target = parse_url(url)
        if target.scheme not in ("http", "https"):
            raise DocumentError("redirect to something that is not a web address")
        same_origin = (target.scheme, target.netloc) == (first.scheme, first.netloc)
        headers = urllib3.make_headers(
            accept_encoding="gzip",
            user_agent=f"runner/{VERSION}",
            basic_auth=credentials(first if same_origin else target),
            basic_auth_encoding="utf-8",
        )
        if seen:
            validators = {"if-none-match": seen.etag, "if-modified-since": seen.modified}
            headers |= {name: value for name, value in validators.items() if value}
        request = Request(without_password(target.url), headers={"Accept": "*/*", **headers})
        cookies.add_cookie_header(request)
        visit.allow_private = rules.allow_private or host_of(url) in rules.mirror_hosts
        response = pools_for(target, visit).request(
            "GET",
            request.full_url,
            headers=dict(request.header_items()),
            timeout=TIMEOUT,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        try:
            if not (location := response.get_redirect_location()):
                return body_of(response, seen)
            cookies.extract_cookies(cast("Any", response), request)
            url = urljoin(url, location.encode("latin-1").decode(errors="replace"))
        finally:
            visit.socket = None
            response.close()
            response.release_conn()
    raise DocumentError("redirect loop")


def body_of(response: BaseHTTPResponse, seen: Seen | None) -> Download:
    if response.status == 304 and seen:
        response.drain_conn()
        return Download(seen, None)
    if response.status not in (200, 203):
        raise refusal(response)
    check_size(response.length_remaining or 0)
    content_type, etag = (response.headers.get(name, "") for name in ("content-type", "etag"))
    return spool(chunks_of(response), content_type, etag, settled_date(response))


def chunks_of(response: BaseHTTPResponse) -> Iterator[bytes]:
    if response.headers.get("content-encoding", "").lower() not in ("gzip", "x-gzip"):
        return response.stream(CHUNK)
    # urllib3's own decoder takes a gzip stream that stops halfway for a whole one.
    response.decode_content = False
    return iter(partial(GzipFile(fileobj=response).read, CHUNK), b"")


def settled_date(response: BaseHTTPResponse) -> str:
    """Last-Modified counts in seconds, so it proves nothing about a file changed this second."""
    modified: str = response.headers.get("last-modified", "")
    try:
        age = parsedate_to_datetime(response.headers["date"]) - parsedate_to_datetime(modified)
    except KeyError, ValueError, TypeError:
        return ""
    return modified if age.total_seconds() >= 1 else ""


def refusal(response: BaseHTTPResponse) -> Exception:
    cause = f"HTTP {response.status} {responses.get(response.status, '')}".strip()
    if response.status not in MAY_PASS:
        return DocumentError(cause)
    try:
        wait = urllib3.Retry().get_retry_after(response) or 0.0
    except exceptions.InvalidHeader:
        wait = 0.0
    if wait > LONGEST_WAIT:
        return DocumentError(f"{cause}; the server asks for a wait of over 10 minutes")
    return PassingFailure(cause, retry_after=wait)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The innermost first: urllib3 wraps the telling ones."""
    if error:
        wrapped = next((one for one in error.args if isinstance(one, BaseException)), None)
        yield from causes(wrapped or error.__cause__)
        yield error


def explained(error: Exception, visit: Visit) -> Exception:
    if isinstance(error, exceptions.ProxyError):
        return PassingFailure("the proxy did not connect")
    for cause in causes(error):
        match cause:
            case socket.gaierror(errno=socket.EAI_AGAIN):
                return PassingFailure("unknown host (no answer from DNS)", host_silent=True)
            case socket.gaierror():
                return DocumentError("unknown host")
            case ssl.SSLCertVerificationError():
                return DocumentError(f"bad certificate ({cause.verify_message.partition(',')[0]})")
            case ConnectionRefusedError():
                return DocumentError("connection refused")
            case TimeoutError():
                what = (
                    "the server stopped answering" if visit.has_connected else "connect timed out"
                )
                return PassingFailure(what, host_silent=True)
            case IncompleteRead() | EOFError():
                return PassingFailure("cut-off body")
            case ConnectionError() | ssl.SSLEOFError():
                return PassingFailure("connection dropped")
            case ssl.SSLError():
                return DocumentError("TLS handshake failed")
            case OSError(errno=errno.ENETUNREACH | errno.EHOSTUNREACH):
                return PassingFailure("host unreachable", host_silent=True)
            case exceptions.DecodeError() | BadGzipFile() | zlib.error():
                return DocumentError("damaged compressed body")
    if "ended prematurely" in str(error):
        return PassingFailure("cut-off body")
    if isinstance(error, ValueError):
        return DocumentError("not a valid URL")
    return PassingFailure(f"bad reply from the server ({type(error).__name__})")
