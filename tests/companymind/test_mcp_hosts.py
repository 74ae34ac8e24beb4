import pytest
from starlette.testclient import TestClient

from companymind import mcp


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "mind.kiln.example:8000"}, 401),
        ({"Host": "kiln.example", "Origin": "https://app.kiln.example"}, 401),
        ({"Host": "other.example"}, 421),
        ({"Host": "kiln.example", "Origin": "https://other.example"}, 403),
    ],
)
def test_a_pattern_in_the_allowed_hosts_holds_for_mcp_too(db, settings, headers, status):
    settings.ALLOWED_HOSTS = [".kiln.example"]
    assert TestClient(mcp.application).post("/mcp", json={}, headers=headers).status_code == status
