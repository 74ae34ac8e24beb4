"""Firebase's password sign-in, which a page of another origin may call, and Google's certificates for its tokens."""

import time
from datetime import UTC, datetime, timedelta

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.standins.sources.shelf import Reply, Server

PROJECT, PASSWORD = "demo-companymind", "open-sesame"
KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
_FOR_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Content-Type"}


def token(key=KEY, kid="key-1", algorithm="RS256", project=PROJECT, **claims):
    now = int(time.time())
    usual = {"iss": f"https://securetoken.google.com/{project}", "aud": project, "iat": now, "exp": now + 3600}
    usual |= {"sub": "user-1", "email": "ada@acme.example", "email_verified": True}
    return jwt.encode(usual | claims, key, algorithm, {"kid": kid})


def _certificate():
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, KEY.public_key(), 1, now - timedelta(1), now + timedelta(1))
    return builder.sign(KEY, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


class Firebase(Server):
    def serve(self, request):
        if request.method != "POST":
            return Reply({"key-1": _certificate()}, headers=_FOR_ANY_ORIGIN)
        if request.json["password"] == PASSWORD:
            return Reply({"idToken": token(email=request.json["email"])}, headers=_FOR_ANY_ORIGIN)
        return Reply({"error": {"message": "INVALID_LOGIN_CREDENTIALS"}}, 400, _FOR_ANY_ORIGIN)
