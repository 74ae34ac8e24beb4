"""Looking into the stores, and damaging them, behind the product's back."""

from contextlib import contextmanager

import redis
from click.testing import CliRunner
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from companymind.cli import main
from infra.cypher import Query
from infra.models import Job
from ingestion import storage
from ingestion.blocks import read_blocks, text_of
from ingestion.models import Content
from operations import doctor, tables
from tenants import purging
from tenants.scope import system_scope
from tests.people import settle


def command(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result.output


def cypher(person, text):
    return system_scope(person.scope.tenant).graph.write(Query("test", text))


def problems(person):
    return {one.code for one in doctor.examine([person.scope.tenant]) if one.level == doctor.Level.PROBLEM}


@contextmanager
def graph_set_back(person):
    """When the block ends, the graph is as it was before it, as after a restart from an old file."""
    server, name = redis.Redis.from_url(settings.FALKORDB_URL), f"org_{person.scope.tenant}"
    saved = server.dump(name)
    yield
    person.scope.graph.delete()
    server.restore(name, 0, saved)


def graph_contents(graph):
    """Each node and edge: its label or type, and its properties with the ids of its ends."""
    nodes = "MATCH (n) RETURN labels(n)[0], properties(n)"
    edges = "MATCH (a)-[r]->(b) RETURN type(r), [a.id, a.doc, b.id, b.doc, properties(r)]"
    return [row for text in (nodes, edges) for row in graph.read(Query("test", text))]


def let_time_pass(*kinds):
    Job.objects.filter(kind__in=[kind.name for kind in kinds]).update(state=Job.State.PENDING, run_after=timezone.now())
    settle()


def all_rows():
    models = apps.get_models(include_auto_created=True)
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in models}


def places_of(words, tenant):
    """Where any store holds these words for an organisation."""
    places = [
        (f"{label}.{name}", value) for label, rows in all_rows().items() for row in rows for name, value in row.items()
    ]
    for content in tables.rows_of(Content, tenant):
        places += [("file", storage.original(content))]
        places += [("text", text_of(read_blocks(bytes(content.blocks))))] if content.blocks else []
    places += [("file", default_storage.open(name).read()) for name in purging.stored_files(tenant)]
    places += graph_contents(system_scope(tenant).graph)
    return {place for place, value in places if words in str(value).lower()}
