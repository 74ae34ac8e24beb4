"""What listing and fetching share: a turn of limited length, and what follows a failure or a request to pause."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from infra import jobs
from sources import scheduling
from sources.connecting import connected
from sources.connectors.base import Connector
from sources.models import Source
from sources.problems import SourceFailed, Throttled
from tenants import grants
from tenants.models import Mirror, Visibility
from tenants.scope import Scope

TURN_SECONDS = 30  # then the seat is given up, so that other sources and other tenants get theirs
_ENDLESS = timedelta(days=3650)


class Overtaken(Exception):
    """The source was removed or changed meanwhile, so what was found for it is dropped."""


@dataclass
class Turn:
    scope: Scope
    source: Source
    connector: Connector
    unchanged: tuple[str, ...]  # the source's fields that must stay as they were when the turn began
    _began: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._expected = {name: getattr(self.source, name) for name in self.unchanged}
        is_mirrored = self.source.visibility == Visibility.SOURCE
        self.mirror = Mirror.objects.filter(uid=self.source.uid).first() if is_mirrored else None

    @property
    def is_over(self) -> bool:
        return time.monotonic() - self._began > TURN_SECONDS

    @contextmanager
    def saving(self) -> Iterator[Source]:
        """A transaction, with the source as it stands now. The source is never asked anything inside one."""
        with transaction.atomic():
            grants.lock(self.scope)
            source = Source.objects.filter(pk=self.source.pk).first()
            if source is None or any(getattr(source, name) != value for name, value in self._expected.items()):
                raise Overtaken
            self.source = source
            yield source


@contextmanager
def supervised(scope: Scope, source: Source) -> Iterator[None]:
    """Round a whole turn."""
    if source.paused_until and source.paused_until > timezone.now():
        raise jobs.Postponed(Throttled(source.paused_until).message, until=source.paused_until, patience=_ENDLESS)
    try:
        yield
    except Overtaken:
        pass
    except Throttled as pause:
        Source.objects.filter(pk=source.pk).update(paused_until=pause.until)
        raise jobs.Postponed(pause.message, until=pause.until, patience=_ENDLESS) from None
    except SourceFailed as failure:
        record_failure(scope, source.uid, failure)


@contextmanager
def taking_turn(scope: Scope, source: Source, *unchanged: str) -> Iterator[Turn]:
    with connected(source) as connector:
        yield Turn(scope, source, connector, ("settings", "visibility", *unchanged))


@transaction.atomic
def record_failure(scope: Scope, id: str, failure: SourceFailed) -> None:
    grants.lock(scope)
    if source := scope.organization.sources.filter(uid=id).first():
        scheduling.fail(scope, source, failure)


def give_up(scope: Scope, id: str) -> None:
    record_failure(scope, id, SourceFailed("The sync kept failing on this server. Its log says why.", code="internal"))
