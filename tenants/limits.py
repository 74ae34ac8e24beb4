"""How often people and their keys may call."""

import unicodedata
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings

from infra import rates
from infra.rates import Limit
from tenants.scope import Scope

_MINUTE = 60
_SIGN_IN_WINDOW = 15 * _MINUTE
_FOR_AN_ACCOUNT, _FOR_AN_ADDRESS = 4, 10  # times the attempts for one account from one address


def admit(scope: Scope) -> Scope:
    """Count one request. The organisation has a limit too, since a member can make any number of keys."""
    most = settings.ORG_REQUESTS_PER_MINUTE
    refusal = f"An organisation may make {most:,} requests a minute."
    caller = _caller("key", scope.key.uid) if scope.key else _caller("person", scope.person.user_id)
    rates.spend(caller, Limit("organization", scope.tenant, most, _MINUTE, refusal))
    return scope


def admit_to_page(user: int) -> None:
    rates.spend(_caller("person", user))


def attempts(page: str, address: str, account: str) -> list[Limit]:
    """For a form that takes credentials or sends mail.

    One address can use up only a part of an account's attempts, so it cannot lock the owner out. An account
    is counted whether or not it exists, so a refusal says nothing about that.
    """
    most, network = settings.SIGN_IN_ATTEMPTS, _network(address)
    account = unicodedata.normalize("NFKC", account).strip().casefold()
    counted = {
        "pair": (f"{network} {account}", most if account else 0),
        "address": (network, most * _FOR_AN_ADDRESS),
        "account": (account, most * _FOR_AN_ACCOUNT if account else 0),
    }
    return [
        Limit(f"{page}:{name}", subject, allowed, _SIGN_IN_WINDOW, "There have been too many attempts.")
        for name, (subject, allowed) in counted.items()
    ]


def _caller(kind: str, id: object) -> Limit:
    most = settings.REQUESTS_PER_MINUTE
    return Limit(kind, str(id), most, _MINUTE, f"One {kind} may make {most:,} requests a minute.")


def _network(address: str) -> str:
    """One IPv6 customer holds a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return str(parsed)
