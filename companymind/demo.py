"""The sample company, loaded as any upload is."""

from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction

from companymind.environment import generated_secret
from ingestion import uploads
from tenants import keys, organizations
from tenants.scope import member_scope

SAMPLE = Path(__file__).parent / "sample"
NAME = "Larkspur Labs (sample)"
EMAIL = "demo@larkspur.example"
_KEY_NAME = "Demo"


@dataclass(frozen=True)
class Access:
    tenant: str
    email: str
    password: str
    key: str


def files() -> list[uploads.Upload]:
    folder = SAMPLE / "files"
    found = sorted(path for path in folder.rglob("*") if path.is_file())
    return [uploads.Upload(path.relative_to(folder).as_posix(), path.read_bytes()) for path in found]


def first_question() -> str:
    return (SAMPLE / "questions.txt").read_text(encoding="utf-8").splitlines()[0]


@transaction.atomic
def load() -> Access:
    """Uploads the files the first time only, so that a restart keeps whatever was done to them since."""
    user = organizations.vouched_user(EMAIL)
    password = generated_secret(settings.DATA_DIR / "demo_password", length=12)
    if not user.check_password(password):
        user.set_password(password)
        user.save()
    member = organizations.memberships(user).first()
    scope = member_scope(member or organizations.create_organization(NAME, owner=user))
    if member is None:
        uploads.upload(scope, files())
    # Keys are stored hashed, so an earlier one cannot be shown again. It is replaced.
    for earlier in scope.person.keys.filter(name=_KEY_NAME, revoked_at=None):
        keys.revoke_key(scope, earlier.uid)
    return Access(scope.tenant, EMAIL, password, keys.create_key(scope, name=_KEY_NAME)[1])
