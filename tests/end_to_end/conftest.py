import pytest

from scripts.stack import running


@pytest.fixture(scope="session")
def stack(model, engines):
    """`companymind up --demo`, with its real worker, broker and web server."""
    with running("--demo", WEB_PROCESSES="2", **engines()) as started:
        yield started


@pytest.fixture
def api(stack):
    return stack.organization()
