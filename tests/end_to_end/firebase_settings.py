"""The real settings, with Google's certificates fetched from the stand-in for Firebase."""

from firebase_admin import _token_gen

from companymind.settings import *  # noqa: F403

_token_gen.ID_TOKEN_CERT_URI = FIREBASE_URL  # noqa: F405
