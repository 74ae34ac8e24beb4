"""An OpenID Connect provider that says whatever a test tells it to, as an organisation's own could.

It plays Google's, Entra's and Okta's claims, and faulty tokens. Gitea is the real provider in the browser test.
"""

import time
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from infra.oidc import challenge_for
from tests.standins.sources.shelf import Reply, Server

CLIENT = {"client_id": "companymind", "client_secret": "oidc-test-secret"}
KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


class Provider(Server):
    userinfo = None

    def agree(self, url, claims, key=KEY):
        """What the browser is sent back to, once the person has signed in at `url`."""
        self._asked = asked = dict(parse_qsl(urlsplit(url).query))
        usual = {"iss": self.url, "aud": asked["client_id"], "nonce": asked["nonce"], "iat": int(time.time())}
        self._token = jwt.encode(
            usual | {"exp": usual["iat"] + 300} | claims, key, "RS256" if key else "none", {"kid": "1"}
        )
        return f"{asked['redirect_uri']}?code=code&state={asked['state']}"

    def serve(self, request):
        match request.steps[-1]:
            case "openid-configuration":
                endpoints = {
                    f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")
                }
                return {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints}
            case "keys":
                return {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "1"}]}
            case "token" if challenge_for(request.form["code_verifier"]) == self._asked["code_challenge"]:
                assert request.headers["Authorization"].startswith("Basic ")
                return {"id_token": self._token, "access_token": "access"}
            case "userinfo":
                return self.userinfo or {}
        return Reply({}, 400)
