"""Who may talk to the server: the Host names it answers to, and the origins that may read it."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import PackagingError

LOCAL_ORIGIN = r"https?://(([a-z0-9-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?"
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Access:
    hosts: frozenset[str] = frozenset()
    origins: tuple[str, ...] = ()
    on_network: bool = False

    @classmethod
    def from_flags(cls, listen_host: str, hosts: list[str], origins: list[str]) -> "Access":
        names = {listen_host.lower(), *map(_parse_host_flag, hosts)}
        return cls(frozenset(names), tuple(map(_parse_origin_flag, origins)), not _is_local(listen_host))

    def answers_to(self, name: str) -> bool:
        # DNS rebinding needs a name, so a server that is on the network may answer to any bare address.
        return _is_local(name) or name in self.hosts or (self.on_network and _address(name) is not None)


class HostCheck:
    """Keeps out a web page that has pointed its own name at this machine."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        header = Headers(scope=scope).get("host", "")
        if self.access.answers_to(_host_name(header)):
            await self.app(scope, receive, send)
            return
        message = f"This server does not answer to the host {header!r}. To let it, pass --allow-host.\n"
        await PlainTextResponse(message, status_code=400)(scope, receive, send)


def _host_name(authority: str) -> str:
    """The name in `name[:port]`, or "" if there is anything more to it."""
    try:
        parts = urlsplit(f"//{authority}")
        _ = parts.port  # raises unless it is a port
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == authority and "@" not in authority else ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_local(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost" or name.endswith(".localhost")


def _parse_host_flag(value: str) -> str:
    name = _host_name(value)
    if not name or "*" in name:
        raise PackagingError(
            f"--allow-host takes one host name, such as dev.example.com, not {value!r}.", code="bad-host"
        )
    return name


def _parse_origin_flag(value: str) -> str:
    """The origin as a browser sends it."""
    if value == "*":
        return value
    scheme, _, authority = value.lower().removesuffix("/").partition("://")
    if not scheme or not _host_name(authority) or "*" in authority:
        raise PackagingError(
            f"--allow-origin takes a scheme and a host, such as https://app.example.com, not {value!r}.",
            code="bad-origin",
        )
    return f"{scheme}://{authority.removesuffix(DEFAULT_PORTS.get(scheme, ''))}"
