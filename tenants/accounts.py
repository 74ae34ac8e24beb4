"""Accounts that people make and open in a browser."""

from django.conf import settings
from django.db import IntegrityError, transaction

from infra.errors import Conflict, Forbidden, Unauthenticated
from tenants import keys, organizations, signin
from tenants.models import Member, User


def require_open() -> None:
    if not settings.SIGN_UP:
        raise Forbidden("People join this server by invitation. Ask an admin of your organisation for one.")


def sign_up(*, email: str, name: str, password: str, organization: str) -> Member:
    """The address stays unproved, so its real owner can take the account over by resetting the password."""
    require_open()
    try:
        with transaction.atomic():
            user = User.objects.create_user(organizations.clean_email(email), password, name=name)
            return organizations.create_organization(organization, owner=user)
    except IntegrityError:
        raise Conflict("That address already has an account. Sign in, or reset its password.") from None


def user_for_firebase(token: str) -> User:
    """An API key never opens a session, which would outlive the key and exceed its limits."""
    if token.startswith(keys.PREFIX):
        raise Unauthenticated("An API key cannot sign in to the workspace. Use your password.")
    return signin.firebase_user(token)


def found_another(user: User, name: str) -> Member:
    if not organizations.may_create(user):
        raise Forbidden("On this server, only the operator creates organisations.")
    return organizations.create_organization(name, owner=user)
