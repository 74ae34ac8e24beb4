import gc
import os
from contextlib import ExitStack
from functools import cache

import pytest
import redis
from cachetools import LRUCache
from django.conf import settings
from hypothesis import settings as hypothesis_settings

from infra import rates, servers
from infra.caches import Recent
from infra.inference import embedder, pairs
from infra.llm import Endpoint
from infra.supervisor import Supervisor
from ingestion.reading import judge
from scripts import postgres
from scripts import servers as real_servers
from scripts.stack import free_port
from tenants.models import Role
from tests.people import found, join
from tests.slack import Workspace
from tests.standins.composio import KEY, Composio
from tests.standins.llm import Model
from tests.standins.slack_bot import Slack
from tests.standins.smtp import mail_server

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_rate_limits():
    rates._local.clear()


def pytest_addoption(parser):
    parser.addoption("--cache-size", type=int, help="Let every in-process cache hold only this many values.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db", "falkordb", "engines"} & set(item.fixturenames):
            item.add_marker(pytest.mark.store)


@pytest.fixture(scope="session")
def caches():
    return [one for one in gc.get_objects() if type(one) is Recent]


@pytest.fixture(scope="session", autouse=True)
def chosen_cache_size(request):
    if (size := request.config.getoption("--cache-size")) is not None:
        for recent in request.getfixturevalue("caches"):
            recent._values = LRUCache(size)


@pytest.fixture(scope="session")
def falkordb():
    """A real FalkorDB. Each test's organisations have graphs of their own in it."""
    with Supervisor(settings.DATA_DIR) as supervisor:
        socket = settings.EMBEDDED_SOCKETS["falkordb"]
        supervisor.start(servers.falkordb(settings.DATA_DIR / "graph", socket, module=settings.FALKORDB_MODULE))
        # Durability is the subject of the drills, which start their own servers.
        redis.Redis.from_url(settings.FALKORDB_URL).config_set("appendfsync", "no")
        yield


@pytest.fixture(scope="session")
def engines():
    """Gives the settings for a stack on the engines under test, each time with an empty database."""
    with ExitStack() as databases:

        def chosen():
            server = os.environ.get("COMPANYMIND_TEST_DATABASE_URL")
            url = databases.enter_context(postgres.database(server)) if server else ""
            return {"DATABASE_URL": url, "FALKORDB_MODULE": settings.FALKORDB_MODULE}

        yield chosen


@pytest.fixture(scope="session")
def model():
    """The real embedding model, downloaded if need be. Many tests upload the same texts, and it reads each once."""
    loaded = embedder.get_embedder(wait=True)
    loaded.embed_one = cache(loaded.embed_one)
    return loaded


@pytest.fixture(scope="session")
def reader():
    """The real models that read documents and questions, likewise."""
    loaded = judge.loader().get(wait=True)
    loaded.judge = cache(loaded.judge)
    for configured, method in zip(pairs.ALL, ("relevance", "words", "_scores"), strict=True):
        pair_model = configured.loader().get(wait=True)
        setattr(pair_model, method, cache(getattr(pair_model, method)))
    return loaded


@pytest.fixture
def owner(db, falkordb, model, reader):
    return found("Acme", "owner@acme.example")


@pytest.fixture
def teammate(owner):
    return join(owner, "teammate@acme.example", Role.MEMBER)


@pytest.fixture
def viewer(owner):
    return join(owner, "viewer@acme.example", Role.VIEWER)


@pytest.fixture
def outsider(db, falkordb, model, reader):
    return found("Other", "owner@other.example")


@pytest.fixture
def llm(settings):
    with Model() as standin:
        settings.LLM_ENDPOINTS = [Endpoint("first", "openai", standin.url, "llm-test-key", 1, 10, max_output=1500)]
        settings.LLM_EXTRACTION = False
        yield standin


@pytest.fixture
def composio(settings):
    with Composio() as standin:
        settings.COMPOSIO_URL, settings.COMPOSIO_KEY = standin.url, KEY
        yield standin


@pytest.fixture
def slack(settings):
    with Slack() as standin:
        settings.SLACK_URL = standin.url
        yield standin


@pytest.fixture
def workspace(slack, owner):
    return Workspace(slack, owner)


@pytest.fixture
def mailbox(settings):
    """What a real SMTP server has received."""
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    with mail_server(settings.EMAIL_PORT) as received:
        yield received


def started(server):
    with ExitStack() as stack:
        try:
            yield stack.enter_context(server())
        except real_servers.NotInstalled as missing:
            (pytest.fail if os.environ.get("COMPANYMIND_TEST_SERVERS") else pytest.skip)(str(missing))


@pytest.fixture(scope="module")
def gitea():
    yield from started(real_servers.gitea)


@pytest.fixture(scope="module")
def seaweedfs():
    yield from started(real_servers.seaweedfs)
