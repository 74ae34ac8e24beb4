"""Holding back an upload that looks like a new version of a more restricted document, until its uploader chooses."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from django.db.models import Q

from infra.errors import Conflict
from ingestion import openings, targets
from ingestion.documents import documents
from ingestion.likeness import ALIKE, likeness, sketch
from ingestion.models import Document, Version
from ingestion.paths import plain_name
from ingestion.versions import NewDocument, Target, Upload
from tenants.grants import Audience
from tenants.models import Visibility
from tenants.scope import Scope

_MOST_COMPARED = 50  # documents with its name, for one upload


class ChooseDocument(Conflict):
    code = "choose_document"

    def __init__(self, path: str, restricted: Sequence[Document], target: Target) -> None:
        self.choices = [*restricted, *([target] if isinstance(target, Document) else [])]
        self.new_audience = target.audience if isinstance(target, NewDocument) else None
        options = [f"`document={one.uid}` for {one.path}, read by {Audience.of(one.resource)}" for one in self.choices]
        if self.new_audience:
            options.append(f"`unrelated=true` for a new document, read by {self.new_audience}")
        self.doubt = f"{path} looks like a new version of {restricted[0].path}, which fewer people may read."
        super().__init__(f"{self.doubt} Nothing was stored. Send it again with {'; or '.join(options)}.")


def require_none(scope: Scope, uploads: Sequence[Upload], audience: Audience | None) -> None:
    undecided = [upload for upload in uploads if not (upload.document or upload.is_unrelated)]
    meant = cache(lambda: targets.find(scope, undecided, audience))
    for upload, alike in find(scope, undecided, meant):
        raise ChooseDocument(upload.path, alike[:5], meant()[upload.path])


def find(
    scope: Scope, uploads: Sequence[Upload], find_targets: Callable[[], Mapping[str, Target]]
) -> Iterator[tuple[Upload, list[Document]]]:
    """Each upload that looks like documents with fewer readers than its target, with those documents.

    Only documents that the uploader can read are looked at, so the result reveals nothing.
    """
    same_bytes = Version.objects.filter(sha256__in=[one.sha256 for one in uploads if one.data])
    is_related = Q(plain_name__in={plain_name(one.path) for one in uploads}) | Q(pk__in=same_bytes.values("document"))
    restricted = documents(scope).filter(is_related).exclude(resource__visibility=Visibility.ORG)
    by_id = {document.pk: document for document in restricted.prefetch_related("resource__groups").order_by("-id")}
    if not by_id:
        return
    by_name, by_bytes = defaultdict(list), defaultdict(list)
    for document in by_id.values():
        by_name[document.plain_name].append(document)
    for sha256, id in same_bytes.filter(document__in=list(by_id)).values_list("sha256", "document"):
        by_bytes[sha256].append(by_id[id])

    meant, texts = find_targets(), _Texts()
    for upload in uploads:
        target = meant[upload.path]
        if isinstance(target, Document) and upload.repeats(target.latest):
            continue
        readers = Audience.of(target.resource) if isinstance(target, Document) else target.audience
        copies, namesakes = (
            [one for one in found if not readers.is_within(Audience.of(one.resource))]
            for found in (by_bytes[upload.sha256], by_name[plain_name(upload.path)])
        )
        namesakes.sort(key=lambda one: not _is_same_place(upload.path, one.path))
        if alike := copies or [one for one in namesakes[:_MOST_COMPARED] if texts.is_version(upload, one, target)]:
            yield upload, list(dict.fromkeys(alike))


def _is_same_place(path: str, other: str) -> bool:
    """A file that is dropped alone has lost its folders, and may have gained a "(1)"."""
    short, long = sorted((f"/{one.casefold()}".rpartition("/")[0] for one in (path, other)), key=len)
    is_same_name = path.casefold().rpartition("/")[2] == other.casefold().rpartition("/")[2]
    return is_same_name and long.endswith(short)


class _Texts:
    """Reads each file once."""

    def __init__(self) -> None:
        self._of_upload = cache(lambda upload: sketch(openings.of_file(upload.path, upload.data)))
        self._of_document = cache(lambda document: sketch(openings.of_document(document)))

    def is_version(self, upload: Upload, document: Document, target: Target) -> bool:
        """Of this document, rather than of its target. A text that cannot be compared may be."""
        is_same_place = _is_same_place(upload.path, document.path)
        is_rival = document.path == upload.path and document.resource.visibility == Visibility.GROUPS
        if is_rival or (is_same_place and isinstance(target, NewDocument)):
            return True
        own, theirs = self._of_upload(upload), self._of_document(document)
        if not (own and theirs):
            return True
        score = likeness(own, theirs)
        is_closest = isinstance(target, NewDocument) or score >= likeness(own, self._of_document(target))
        return is_closest and (is_same_place or score >= ALIKE)
