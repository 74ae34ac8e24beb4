"""From a source's saved settings to a connector that is ready to work."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr, ValidationError

from infra import outbound, sealing
from infra.errors import Invalid
from infra.ids import derived_id
from sources import connectors
from sources.connectors.base import Connector, Context, Entry, Settings
from sources.models import Source
from sources.problems import asking
from sources.remote import Remote


def secret_fields(kind: type[Connector]) -> set[str]:
    return {name for name, field in kind.Options.model_fields.items() if field.annotation is SecretStr}


def apply_settings(source: Source, given: Mapping[str, Any]) -> None:
    """Lay these over the settings that the source has. Credentials are dropped if its address changes without them."""
    kind = connectors.of_kind(source.kind)
    given, secret = _with_login_apart(dict(given), kind), secret_fields(kind)
    is_elsewhere = any(given[name] != source.settings.get(name) for name in kind.address_fields if name in given)
    is_kept = source.sealed_credentials and not is_elsewhere and not all(given.get(name) for name in secret)
    kept = sealing.unseal(source.sealed_credentials) if is_kept else {}
    options = _valid(kind, {**source.settings, **kept, **{k: v for k, v in given.items() if v or k not in secret}})
    for name in kind.address_fields:
        if url := getattr(options, name):
            outbound.require_public(url)
    source.settings = options.model_dump(mode="json", exclude=secret)
    values = {name: getattr(options, name).get_secret_value().strip() for name in secret}
    source.sealed_credentials = sealing.seal({name: value for name, value in values.items() if value})


def _with_login_apart(given: dict[str, Any], kind: type[Connector]) -> dict[str, Any]:
    """`https://name:token@host` is how git's addresses are passed round, and the address is shown to people."""
    for name in kind.address_fields:
        if isinstance(url := given.get(name), str) and "@" in url.partition("://")[2].partition("/")[0]:
            if "password" not in kind.Options.model_fields or "[" in url:
                raise Invalid("Leave the name and the password out of the address.")
            parts = urlsplit(url.strip())
            login = unquote(parts.username or ""), unquote(parts.password or "")
            given |= {"username": login[0], "password": login[1]} if login[1] else {"password": login[0]}
            given[name] = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return given


def _valid(kind: type[Connector], values: Mapping[str, Any]) -> Settings:
    try:
        return kind.Options.model_validate(values)
    except ValidationError as error:  # whose own text repeats the values
        faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
        raise Invalid(f"Check these settings. {' '.join(faults)}") from None


def key_of(id: str) -> str:
    return derived_id(id)


@contextmanager
def connected(source: Source) -> Iterator[Connector]:
    def last_entry(id: str) -> Entry | None:
        saved = source.items.filter(key=key_of(id)).values_list("entry", flat=True).first() if source.pk else None
        return Entry(**saved) if saved else None

    remote, kind = Remote(), connectors.of_kind(source.kind)
    with remote.client:
        with asking():
            options = _valid(kind, source.settings | sealing.unseal(source.sealed_credentials))
            connector = kind(options, Context(remote, source.uid, source.snapshot, last_entry))
        yield connector
