"""Requests to addresses that an organisation has chosen. None may reach the server's own network.

The check is made on the address that the connection is then opened to, so neither a redirect nor a name that
resolves differently a moment later gets round it.
"""

import ipaddress
import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import httpcore
import httpx
from django.conf import settings

from infra.errors import Invalid

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

USER_AGENT = "CompanyMind"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddress(Invalid):
    code = "private_address"


def require_public(url: str) -> None:
    """For a clear refusal when an address is saved. One that does not resolve now is checked when it is used."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not (host and parts.scheme in ("http", "https")):
        raise Invalid("Give an address that begins with https:// or http://.")
    with suppress(OSError, UnicodeError):
        permitted_addresses(host, port or (443 if parts.scheme == "https" else 80))


def permitted_addresses(host: str, port: int) -> list[str]:
    found = list(dict.fromkeys(str(one[4][0]) for one in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))
    listed = [*settings.SOURCE_HOSTS, *_set_by_the_operator()]
    if {host.lower(), f"{host.lower()}:{port}"}.isdisjoint(entry.lower() for entry in listed):
        for address in map(ipaddress.ip_address, found):
            if not (is_public(address) or _is_within(address, listed)):
                raise PrivateAddress(
                    f"{host} is a private address. The server's operator can allow it in COMPANYMIND_SOURCE_HOSTS."
                )
    return found


def is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _is_within(address: Address, entries: Iterable[str]) -> bool:
    for entry in entries:
        with suppress(ValueError):  # a host's name
            if address in ipaddress.ip_network(entry, strict=False):
                return True
    return False


def _set_by_the_operator() -> list[str]:
    urls = (settings.GOOGLE_URL, settings.MICROSOFT_URL, settings.NOTION_URL, settings.SLACK_URL)
    return [parts.netloc for parts in map(urlsplit, urls) if parts.port]


class _Checked(httpcore.SyncBackend):
    def connect_tcp(self, host: str, port: int, *arguments: Any, **options: Any) -> httpcore.NetworkStream:
        try:
            *others, last = permitted_addresses(host, port)
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError(error) from None
        for address in others:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return super().connect_tcp(address, port, *arguments, **options)
        return super().connect_tcp(last, port, *arguments, **options)


@cache
def _certificates() -> SSLContext:
    return httpx.create_ssl_context()


def client() -> httpx.Client:
    """It uses no proxy, since a proxy would resolve names out of our sight."""
    transport = httpx.HTTPTransport(verify=_certificates())
    transport._pool = httpcore.ConnectionPool(_certificates(), network_backend=_Checked())
    timeout = httpx.Timeout(60, connect=10)
    return httpx.Client(transport=transport, timeout=timeout, trust_env=False, headers={"User-Agent": USER_AGENT})
