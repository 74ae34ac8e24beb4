"""The addresses of the mail and Redis servers. One that asks for TLS gets it, with its certificate checked."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from companymind import environment as env

_SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "submission": 587, "smtps": 465, "smtp+ssl": 465}
_TLS_FROM_THE_START = ("smtps", "smtp+ssl")
# They go into the URL because Celery, unlike redis-py, checks nothing unless it finds them there.
_REDIS_CHECKS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


@dataclass(frozen=True)
class MailServer:
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = field(default="", repr=False)
    uses_tls: bool = False
    uses_starttls: bool = False


def mail_server(name: str) -> MailServer:
    """A password goes unencrypted only to loopback: elsewhere, `smtp://` with one insists on STARTTLS."""
    if not (url := env.text(name)):
        return MailServer()
    parts = _split(name, url)
    if parts.scheme not in _SMTP_PORTS or not parts.hostname or parts.path.strip("/") or parts.query:
        schemes = ", ".join(f"{scheme}://" for scheme in _SMTP_PORTS)
        raise ValueError(f"{env.PREFIX}{name} must be one of {schemes}, then user:password@host:port and nothing more")
    uses_tls = parts.scheme in _TLS_FROM_THE_START
    is_plain = parts.scheme == "smtp" and (not parts.password or _is_loopback(parts.hostname))
    return MailServer(
        host=parts.hostname,
        port=parts.port or _SMTP_PORTS[parts.scheme],
        user=unquote(parts.username or ""),
        password=unquote(parts.password or ""),
        uses_tls=uses_tls,
        uses_starttls=not (uses_tls or is_plain),
    )


def redis_servers(name: str) -> str:
    """URLs with spaces between, which every Redis client reads in the same way."""
    return " ".join(_redis_server(name, url) for url in env.text(name).split())


def _redis_server(name: str, url: str) -> str:
    parts = _split(name, url)
    if parts.scheme not in ("redis", "rediss", "unix"):
        raise ValueError(f"{env.PREFIX}{name} must be a redis://, rediss:// or unix:// address")
    options = dict(parse_qsl(parts.query))
    if parts.scheme != "rediss":
        if any(option.startswith("ssl") for option in options):
            raise ValueError(f"{env.PREFIX}{name} must be a rediss:// address to take TLS options")
        return url
    for option, value in _REDIS_CHECKS.items():
        if options.get(option, value).lower().removeprefix("cert_") != value:
            raise ValueError(
                f"{env.PREFIX}{name} must be without {option}, since certificates are always checked. "
                "To trust an authority of your own, add ?ssl_ca_certs=/path/to/ca.pem"
            )
    return parts._replace(query=urlencode(options | _REDIS_CHECKS)).geturl()


def _split(name: str, url: str) -> SplitResult:
    """Python's own message would quote a part of the password."""
    try:
        parts = urlsplit(url)
        if parts.port != 0 and not parts.fragment:
            return parts
    except ValueError:
        pass
    raise ValueError(f"{env.PREFIX}{name} must be a valid URL. Percent-encode the password")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
