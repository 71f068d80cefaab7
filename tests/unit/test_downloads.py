import gzip
import socket
import ssl
import time

import pytest
import trustme

from runner import limits
from runner.download import PassingFailure
from runner.errors import DocumentError
from runner.protocol import FetchRules
from runner.worker import connections
from runner.worker.http import download
from tests.support.user import PDF
from tests.support.web import WebServer

RULES = FetchRules(per_host=1, timeout=30, allow_private=True)


def body(url, rules=RULES):
    with download(url, rules, None).body as file:
        return file.read()


def redirect(to, **headers):
    return lambda handler: handler.reply(302, Location=to, **headers)


@pytest.fixture
def dns(monkeypatch):
    """Names that the test has not entered do not exist, and only loopback is ever dialled."""
    names = {"127.0.0.1": ["127.0.0.1"]}
    connect = socket.socket.connect

    def resolve(host, port):
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return names[host]

    def loopback_only(self, address):
        assert address[0].startswith("127."), f"the guard let {address} through"
        return connect(self, address)

    monkeypatch.setattr(connections, "resolve", resolve)
    monkeypatch.setattr(socket.socket, "connect", loopback_only)
    return names


def test_an_unchanged_source_is_not_sent_again(web):
    seen, file = download(url := web.serve("/a", b"one"), RULES, None)
    file.close()
    assert download(url, RULES, seen) == (seen, None)
    web.serve("/a", b"two")
    changed, file = download(url, RULES, seen)
    assert (file.read(), web.statuses) == (b"two", [200, 304, 200])
    assert changed.digest != seen.digest


def test_a_date_is_trusted_only_once_its_second_has_passed(web):
    dates = {"/old": "Mon, 01 Jan 2001 00:00:00 GMT", "/new": "Fri, 01 Jan 2100 00:00:00 GMT"}
    for path, date in dates.items():
        web.serve(path, lambda handler, date=date: handler.reply(200, Last_Modified=date))
    assert [download(web.url + path, RULES, None).seen.modified for path in dates] == [
        dates["/old"],
        "",
    ]


def test_gzip_charset_and_odd_names(web):
    headers = {"Content_Encoding": "gzip", "Content_Type": "text/plain; charset=KOI8-R"}
    web.serve(
        "/a%20b'%C3%A9%20.txt", lambda handler: handler.reply(200, gzip.compress(b"hi"), **headers)
    )
    seen, file = download(f"{web.url}/a b'é%20.txt", RULES, None)
    assert (file.read(), seen.charset) == (b"hi", "koi8-r")


def test_a_password_goes_only_to_its_own_host_and_cookies_come_back(web):
    with WebServer() as other:
        web.serve("/a", redirect("/b", Set_Cookie="seen=1"))
        web.serve("/b", redirect(other.serve("/c", b"there")))
        assert body(web.url.replace("//", "//me:p%40ss@") + "/a") == b"there"
    assert [headers["Authorization"] for headers in web.headers] == ["Basic bWU6cEBzcw=="] * 2
    assert web.headers[1]["Cookie"] == "seen=1"
    assert other.headers[0]["Authorization"] is None


def cut_off(**headers):
    def page(handler):
        handler.reply(200, b"5\r\nhalf.\r\n", **headers)
        handler.close_connection = True

    return page


@pytest.mark.parametrize(
    ("page", "kind", "cause"),
    [
        (None, DocumentError, "HTTP 404 Not Found"),
        (lambda handler: handler.reply(403), DocumentError, "HTTP 403 Forbidden"),
        (lambda handler: handler.reply(206, b"part"), DocumentError, "HTTP 206"),
        (lambda handler: handler.reply(503), PassingFailure, "HTTP 503"),
        (lambda handler: handler.reply(429, Retry_After=9999), DocumentError, "wait of over"),
        (redirect("/x"), DocumentError, "redirect loop"),
        (redirect("file:///etc/passwd"), DocumentError, "not a web address"),
        (redirect("http://[bad"), DocumentError, "not a valid URL"),
        (cut_off(Content_Length=99), PassingFailure, "cut-off body"),
        (cut_off(Content_Length=None, Transfer_Encoding="chunked"), PassingFailure, "cut-off body"),
        (
            lambda handler: handler.reply(200, b"no", Content_Encoding="gzip"),
            DocumentError,
            "damaged",
        ),
        (
            lambda handler: handler.reply(200, gzip.compress(PDF)[:-200], Content_Encoding="gzip"),
            PassingFailure,
            "cut-off body",
        ),
        (lambda handler: handler.reply(200, Content_Length=10**10), DocumentError, "250 MB"),
        (lambda handler: handler.connection.shutdown(socket.SHUT_RDWR), PassingFailure, "dropped"),
    ],
)
def test_each_failure_has_its_cause_and_only_some_may_pass(web, page, kind, cause):
    with pytest.raises(kind, match=cause):
        body(web.serve("/x", page))


def test_retry_after_is_passed_on(web):
    with pytest.raises(PassingFailure) as raised:
        body(web.serve("/x", lambda handler: handler.reply(429, Retry_After=7)))
    assert raised.value.retry_after == 7


def test_the_size_limit_applies_after_decompression(web, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 5_000_000)
    bomb = gzip.compress(bytes(6_000_000))
    with pytest.raises(DocumentError, match="limit of 5 MB"):
        body(web.serve("/x", lambda handler: handler.reply(200, bomb, Content_Encoding="gzip")))


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_server_that_drips_meets_the_time_limit(web, start):
    def drip(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.05)

    with pytest.raises(DocumentError, match=r"took over 0\.5 s"):
        body(web.serve("/x", drip), FetchRules(1, 0.5, True))


def test_refused_and_unknown_hosts(dns):
    with socket.socket() as unused, pytest.raises(DocumentError, match="connection refused"):
        unused.bind(("127.0.0.1", 0))
        body(f"http://127.0.0.1:{unused.getsockname()[1]}/")
    with pytest.raises(DocumentError, match=r"^unknown host$"):
        body("http://gone.test/")


def test_certificates_are_checked_against_the_name(dns, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("good.test").configure_cert(tls)
    dns["good.test"] = dns["bad.test"] = ["127.0.0.1"]
    with WebServer(tls) as web:
        url = web.serve("/a", b"safe")
        with pytest.raises(DocumentError, match="bad certificate"):
            body(url.replace("127.0.0.1", "good.test"))
        authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
        assert body(url.replace("127.0.0.1", "good.test")) == b"safe"
        with pytest.raises(DocumentError, match="bad certificate"):
            body(url.replace("127.0.0.1", "bad.test"))


@pytest.mark.parametrize(
    "address", ["169.254.0.7", "fe80::1%lo", "::ffff:169.254.0.7", "fd00:ec2::7"]
)
def test_link_local_addresses_are_always_refused(address):
    visit = connections.Visit(1)
    visit.allow_private = True
    with pytest.raises(DocumentError, match="link-local"):
        visit.check(address)


def test_it_is_the_resolved_address_that_is_checked_even_on_a_kept_connection(web, dns):
    dns["innocent.test"] = ["127.0.0.1"]
    url = web.serve("/a", b"inside").replace("127.0.0.1", "innocent.test")
    for _ in ("a new connection", "one that an allowed download left open"):
        with pytest.raises(DocumentError, match="private address refused"):
            body(url, FetchRules(1, 30, allow_private=False))
        assert body(url) == b"inside"
    assert len(web.requests) == 2


def test_a_public_host_cannot_redirect_to_a_private_one(web, monkeypatch):
    check = connections.Visit.check
    with WebServer() as inside:
        url = web.serve("/a", redirect(inside.serve("/secret", b"")))
        # The first host, though on loopback, is taken to be public.
        monkeypatch.setattr(
            connections.Visit,
            "check",
            lambda visit, address: not web.requests or check(visit, address),
        )
        with pytest.raises(DocumentError, match="redirect from a public host"):
            body(url)
    assert not inside.requests


def test_a_proxy_from_the_environment_is_used(web, dns, monkeypatch):
    monkeypatch.setattr(connections, "proxies", lambda: {"http": web.url})
    web.pages["http://far.test/a"] = b"by proxy"
    assert body("http://far.test/a") == b"by proxy"
