"""OpenID Connect's code flow, with PKCE. Authlib is slow to load, so it is imported where it is used."""

import json
import secrets
from dataclasses import dataclass
from typing import Any

import httpx

from infra import outbound
from infra.errors import Forbidden, Invalid

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "ES256", "ES384"]
_LEEWAY = 60  # seconds by which clocks may differ
_LONGEST_REPLY = 1_000_000


@dataclass(frozen=True)
class Client:
    issuer: str
    id: str
    secret: str
    redirect_uri: str

    def begin(self) -> tuple[str, dict[str, str]]:
        """Where to send the browser, and the secrets to keep in its session."""
        from authlib.oauth2.rfc6749.parameters import prepare_grant_uri

        kept = {name: secrets.token_urlsafe(48) for name in ("state", "nonce", "verifier")}
        proof = {"code_challenge": challenge_for(kept["verifier"]), "code_challenge_method": "S256"}
        endpoint, scope = discover(self.issuer)["authorization_endpoint"], "openid email profile"
        url = prepare_grant_uri(
            endpoint, self.id, "code", self.redirect_uri, scope, kept["state"], nonce=kept["nonce"], **proof
        )
        return url, kept

    def finish(self, code: str, kept: dict[str, str]) -> dict[str, Any]:
        """The ID token's claims, once its signature, issuer, audience, time and nonce have been checked."""
        from authlib.common.errors import AuthlibBaseError
        from authlib.oidc.core import CodeIDToken
        from joserfc import jwt
        from joserfc.errors import JoseError
        from joserfc.jwk import KeySet

        described = discover(self.issuer)
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": self.redirect_uri,
            "code_verifier": kept["verifier"],
        }
        takes_a_form = "client_secret_post" in described.get("token_endpoint_auth_methods_supported", ())
        form |= {"client_id": self.id, "client_secret": self.secret} if takes_a_form else {}
        tokens = _json(
            "POST", described["token_endpoint"], data=form, auth=None if takes_a_form else (self.id, self.secret)
        )
        wanted: Any = {
            "iss": {"essential": True, "value": described["issuer"]},
            "aud": {"essential": True, "value": self.id},
        }
        try:
            token = jwt.decode(
                tokens["id_token"], KeySet.import_key_set(_json("GET", described["jwks_uri"])), _ALGORITHMS
            )
            claims = CodeIDToken(token.claims, token.header, wanted, {"nonce": kept["nonce"], "client_id": self.id})
            claims.validate(leeway=_LEEWAY)
        except (JoseError, AuthlibBaseError, KeyError, ValueError, TypeError):
            raise Forbidden("The provider's answer could not be verified. Try again, or tell an owner.") from None
        # Okta leaves these out of the token, and gives them only here.
        if "email_verified" not in claims and "tid" not in claims and (url := described.get("userinfo_endpoint")):
            more = _json("GET", url, headers={"Authorization": f"Bearer {tokens.get('access_token')}"})
            return (more if more.get("sub") == claims["sub"] else {}) | dict(claims)
        return dict(claims)


def challenge_for(verifier: str) -> str:
    """PKCE's S256."""
    from authlib.oauth2.rfc7636 import create_s256_code_challenge

    return str(create_s256_code_challenge(verifier))


def discover(issuer: str) -> dict[str, Any]:
    described = _json("GET", f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    is_whole = all(
        isinstance(described.get(name), str) for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")
    )
    if not is_whole or str(described.get("issuer")).rstrip("/") != issuer.rstrip("/"):
        raise Invalid("No OpenID Connect provider has this issuer. For Entra, use the one with your tenant's id.")
    return described


def _json(method: str, url: str, **options: Any) -> Any:
    try:
        with outbound.client() as client, client.stream(method, url, timeout=15, **options) as response:
            found = json.loads(next(response.raise_for_status().iter_bytes(_LONGEST_REPLY)))
        return dict(found)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError, StopIteration):
        said = "The sign-in provider did not answer as it should. An owner should check its issuer and its secret."
        raise Invalid(said, code="provider_failed") from None
