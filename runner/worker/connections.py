"""HTTP connections that check the address they are about to reach, and can be cut off."""

import ipaddress
import socket
import threading
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import Url, parse_url

from runner.errors import DocumentError

AWS_METADATA_V6 = ipaddress.ip_network("fd00:ec2::/32")
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Visit:
    """One download, redirects and all: what it may reach, and its time limit."""

    def __init__(self, seconds: float) -> None:
        self.allow_private = False
        self.has_met_public = self.has_expired = self.has_connected = False
        self.socket: socket.socket | None = None
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True

    def __enter__(self) -> Visit:
        current_visit.set(self)
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def _expire(self) -> None:
        self.has_expired = True
        if connected := self.socket:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)

    def check(self, address: str) -> bool:
        """Whether the address is public. Raises if it may not be reached."""
        ip = ipaddress.ip_address(address.partition("%")[0])
        if ip in NAT64:
            ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        ip = getattr(ip, "ipv4_mapped", None) or ip
        if ip.is_link_local or ip in AWS_METADATA_V6 or ip.is_multicast:
            raise DocumentError("link-local address refused")
        if not ip.is_global and self.has_met_public:
            raise DocumentError("redirect from a public host to a private address refused")
        if not ip.is_global and not self.allow_private:
            raise DocumentError("private address refused; see fetch.allow_private")
        return ip.is_global


current_visit: ContextVar[Visit] = ContextVar("current_visit")


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class GuardedConnection(HTTPConnection):
    peer = ""

    def _new_conn(self) -> socket.socket:
        if self.proxy:
            return super()._new_conn()
        # Connecting to the very address that was checked leaves DNS no second answer.
        errors: list[Exception] = []
        name = self._dns_host
        try:
            for address in resolve(name, self.port)[:3]:
                try:
                    current_visit.get().check(address)
                    self._dns_host = self.peer = address
                    return super()._new_conn()
                except (DocumentError, urllib3.exceptions.HTTPError) as error:
                    errors.append(error)
        finally:
            self._dns_host = name
        raise errors[0]

    def request(self, *arguments: Any, **keywords: Any) -> None:
        if self.sock is None:
            self.connect()
        visit = current_visit.get()
        visit.socket, visit.has_connected = self.sock, True
        if visit.has_expired:
            raise TimeoutError
        if self.peer:  # Again, as the connection may have been opened under other rules.
            visit.has_met_public |= visit.check(self.peer)
        super().request(*arguments, **keywords)


class GuardedTlsConnection(GuardedConnection, HTTPSConnection):
    pass


class Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = GuardedConnection


class TlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = GuardedTlsConnection


def credentials(url: Url) -> str | None:
    return unquote(url.auth) if url.auth else None


@cache
def pools_through(proxy: str | None) -> urllib3.PoolManager:
    sizes: dict[str, Any] = {"num_pools": 32, "maxsize": 8}
    pools = urllib3.PoolManager(**sizes)
    if proxy:
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        login = urllib3.make_headers(proxy_basic_auth=credentials(parse_url(proxy)))
        pools = urllib3.ProxyManager(proxy, proxy_headers=login, **sizes)
    pools.pool_classes_by_scheme = {"http": Pool, "https": TlsPool}
    return pools


def pools_for(url: Url, visit: Visit) -> urllib3.PoolManager:
    proxy = proxies().get(url.scheme or "")
    if not proxy or proxy_bypass(url.host or ""):
        return pools_through(None)
    with suppress(socket.gaierror):  # Behind a proxy, outside names often do not resolve.
        for address in resolve((url.host or "").strip("[]"), url.port or 80):
            visit.has_met_public |= visit.check(address)
    return pools_through(proxy)


proxies = cache(getproxies)
