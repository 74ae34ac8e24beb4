"""Which document an upload is a version of, or else who may read the new one."""

from collections import defaultdict
from collections.abc import Sequence

from infra.errors import Conflict
from ingestion import folders
from ingestion.documents import documents
from ingestion.models import Document, Folder
from ingestion.versions import NewDocument, Target, Upload
from tenants.grants import Audience
from tenants.models import Visibility
from tenants.scope import Scope


def find(scope: Scope, uploads: Sequence[Upload], audience: Audience | None) -> dict[str, Target]:
    """By path. Never one that more people can read than the uploader intends."""
    paths = [one.path for one in uploads]
    at_path = defaultdict(list)
    for document in documents(scope).filter(path__in=paths).order_by("id"):
        at_path[document.path].append(document)
    governing = folders.governing(scope, paths)
    return {
        one.path: _known(one, at_path[one.path], audience) or _new(governing.get(one.path), audience) for one in uploads
    }


def _known(upload: Upload, candidates: Sequence[Document], audience: Audience | None) -> Document | None:
    """A private upload never goes to a shared document, nor one for groups to a document that others read."""
    candidates = [one for one in candidates if upload.document in ("", one.uid)]
    widest_first = sorted(candidates, key=lambda one: Visibility.values.index(one.resource.visibility))
    if audience is None:
        choices = sorted(widest_first, key=lambda one: one.resource.visibility != Visibility.PRIVATE)
    elif audience.visibility == Visibility.ORG:
        choices = widest_first
    else:
        choices = [one for one in widest_first if Audience.of(one.resource).is_within(audience)]
        if candidates and not choices and (upload.document or audience.visibility == Visibility.GROUPS):
            raise Conflict(f"{upload.path} is already shared more widely. Change its sharing, or use another path.")
    return choices[0] if choices else None


def _new(folder: Folder | None, audience: Audience | None) -> NewDocument:
    """`org` is what clients send by default, so it does not open a restricted folder."""
    inherited = folders.audience_of(folder)
    if audience is None or audience.visibility == Visibility.ORG:
        return NewDocument(inherited, inherits_sharing=True)
    if folder and not audience.is_within(inherited):
        raise Conflict(f"The folder {folder.path} is for {inherited}. Leave the groups out, or use another folder.")
    return NewDocument(audience, inherits_sharing=False)
