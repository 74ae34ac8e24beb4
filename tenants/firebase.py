"""Firebase ID tokens, verified with firebase-admin against Google's public certificates."""

import os
import threading
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from infra.errors import Unauthenticated, Unavailable
from infra.text import storable

EMULATOR_VARIABLE = "FIREBASE_AUTH_EMULATOR_HOST"
_CLOCK_SKEW_SECONDS = 30
_apps_lock = threading.Lock()


@dataclass(frozen=True)
class FirebaseIdentity:
    uid: str
    name: str
    verified_email: str | None


def verify(token: str) -> FirebaseIdentity:
    if not settings.FIREBASE_PROJECT_ID:
        raise _refused("it is not an API key, and Firebase sign-in is not set up here")
    # With this variable set, the SDK accepts unsigned and expired tokens.
    if os.environ.get(EMULATOR_VARIABLE):
        raise Unavailable(f"Firebase sign-in is off while {EMULATOR_VARIABLE} is set. Unset it.")

    from firebase_admin import auth  # loads Google's client libraries, which most installations never need

    try:
        claims = auth.verify_id_token(token, _app(), clock_skew_seconds=_CLOCK_SKEW_SECONDS)
    except auth.CertificateFetchError as error:
        raise Unavailable("Google's signing certificates could not be fetched. Try again shortly.") from error
    except auth.ExpiredIdTokenError:
        raise Unauthenticated("This token has expired. Sign in again.", code="expired_token") from None
    except (auth.InvalidIdTokenError, ValueError, TypeError, AttributeError):
        raise _refused("it is neither an API key nor a valid Firebase ID token for this project") from None

    details = claims.get("firebase") or {}
    if details.get("sign_in_provider") == "anonymous":
        raise _refused("anonymous sign-in is not allowed")
    if details.get("tenant"):
        raise _refused("it belongs to an Identity Platform tenant, whose user ids may repeat the project's")
    if storable(claims["uid"]) != claims["uid"]:
        raise _refused("its user id is malformed")
    email = claims.get("email") if claims.get("email_verified") is True else None
    return FirebaseIdentity(
        uid=claims["uid"],
        name=storable(str(claims.get("name") or ""))[:200],
        verified_email=storable(str(email)).strip().lower()[:254] if email else None,
    )


def _refused(reason: str) -> Unauthenticated:
    return Unauthenticated(f"This token was refused: {reason}. Sign in again or use an API key.", code="invalid_token")


def _app() -> Any:
    import firebase_admin
    from google.auth.credentials import AnonymousCredentials

    project = settings.FIREBASE_PROJECT_ID
    with _apps_lock:
        try:
            return firebase_admin.get_app(project)
        except ValueError:
            # Verifying needs no credential, and without one the SDK would probe for Google's defaults.
            options = {"projectId": project, "httpTimeout": 10}
            return firebase_admin.initialize_app(AnonymousCredentials(), options, project)
