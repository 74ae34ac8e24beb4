import pytest

from tests.web.browser import launched


@pytest.fixture(scope="module")
def chromium():
    """For one module only: while Playwright runs, so does an event loop, in which Django refuses to query."""
    with launched() as browser:
        yield browser
