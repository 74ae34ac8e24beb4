from contextlib import ExitStack
from pathlib import Path

import pytest

from scripts.stack import Stack
from tests.standins.composio import KEY, Composio


@pytest.fixture(scope="session")
def outside():
    with Composio() as standin:
        yield standin


@pytest.fixture(scope="module")
def install(model, outside, tmp_path_factory):
    """Makes installations, with tripwires, and stops them when the module ends."""

    def stop(stack):
        if hasattr(stack, "process"):
            stack.stop()

    def make(**settings):
        settings = {"WEB_PROCESSES": "1", **settings}
        stack = Stack(tmp_path_factory.mktemp("cm"), COMPOSIO_URL=outside.url, COMPOSIO_KEY=KEY, **settings)
        stack.environment["DJANGO_SETTINGS_MODULE"] = "tests.drills.settings"
        stack.environment["PYTHONPATH"] = str(Path(__file__).parents[2])
        stack.environment["CELERY_WORKER_CONCURRENCY"] = "200"
        made.callback(stop, stack)
        return stack

    with ExitStack() as made:
        yield make
