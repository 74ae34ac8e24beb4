from datetime import timedelta
from pathlib import PurePosixPath

from django.utils import timezone

from infra.models import Job
from sources.models import Source
from tests.people import settle


class Connected:
    """A source as its admin uses it."""

    def __init__(self, admin, shelf):
        self.admin, self.shelf, self.path = admin, shelf, None

    def connect(self, name="Wiki", settings=None, **fields):
        self.shelf.publish()
        fields = fields or ({} if self.shelf.has_permissions else {"visibility": "org"})
        given = self.shelf.settings | (settings or {})
        self.path = (
            f"sources/{self.admin.post('sources', kind=self.shelf.kind, name=name, settings=given, **fields)['id']}"
        )
        settle()
        return self.now

    def sync(self):
        self.shelf.publish()
        self.shelf.fetched.clear()
        self.admin.post(f"{self.path}/sync")
        settle()
        return self.now

    @property
    def now(self):
        return self.admin.get(self.path)

    def documents(self, person=None):
        """By the name of their file on the shelf."""
        found = (person or self.admin).listed("documents")
        paths = (PurePosixPath(document["path"]) for document in found)
        names = (path.parent.name if path.suffix == ".json" else path.stem for path in paths)  # Slack's are channels
        return dict(zip(names, found, strict=True))

    def texts(self, person=None):
        return {name: (person or self.admin).text(document) for name, document in self.documents(person).items()}


def let_time_pass():
    """Whatever waits for a pause to end, or for the next sync, is due."""
    past = timezone.now() - timedelta(seconds=1)
    Source.objects.update(paused_until=None)
    Job.objects.filter(lane__in=["list", "fetch"]).update(state=Job.State.PENDING, run_after=past)
    settle()
