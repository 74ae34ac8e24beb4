"""Credentials at rest, encrypted with a key that is derived from the server's secret key."""

import base64
import json
from collections.abc import Mapping

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from infra.errors import Conflict


class OtherKey(Conflict):
    code = "credentials"


def seal(secrets: Mapping[str, str]) -> str:
    return _cipher().encrypt(json.dumps(secrets).encode()).decode() if secrets else ""


def unseal(sealed: str) -> dict[str, str]:
    try:
        return json.loads(_cipher().decrypt(sealed)) if sealed else {}
    except InvalidToken:
        said = "The credentials were saved under another secret key of the server. Enter them again."
        raise OtherKey(said) from None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("infra.sealing", "key", algorithm="sha256").digest()))
