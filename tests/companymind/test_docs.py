import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from django.contrib.staticfiles import finders
from django.core.management import call_command
from django.test import Client

from agents.tools import TOOLS
from companymind import environment

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs/reference"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def relative_links(page):
    """Return each link's file and anchor."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    parts = (urlsplit(target) for target in targets)
    return [((page.parent / (url.path or page.name)).resolve(), url.fragment) for url in parts if not url.scheme]


def anchors(page):
    """Return the anchors that GitHub gives the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    for file, anchor in relative_links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert {page.resolve() for page in others} <= {file for file, _ in relative_links(readme)}


def test_every_setting_is_documented():
    documented = set(re.findall(r"COMPANYMIND_\w+", (REFERENCE / "settings.md").read_text()))
    assert documented == environment.NAMES | {"COMPANYMIND_LLM_2_MODEL", "COMPANYMIND_URL", "COMPANYMIND_KEY"}


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_is_documented(name):
    assert f"`{name}`" in (REFERENCE / "tools.md").read_text()


def test_the_openapi_schema_is_valid_and_describes_each_tool(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")
    text = (tmp_path / "schema.yaml").read_text()
    schema = yaml.safe_load(text)
    assert {f"/api/v1/tools/{name}" for name in TOOLS} <= set(schema["paths"])
    assert set(re.findall(r"#/components/schemas/(\w+)", text)) <= set(schema["components"]["schemas"])


def test_the_api_browser_loads_nothing_from_another_host(db):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', Client().get("/api/docs").text)
    assert len(addresses) > 2
    assert all(url.startswith("/api/") or finders.find(url.removeprefix("/static/")) for url in addresses)


def test_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_compose_has_health_checks_and_keeps_the_graph():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert {"web", "worker", "scheduler", "falkordb", "redis", "postgres"} <= set(services)
    assert all("healthcheck" in services[name] for name in ("web", "worker", "falkordb", "redis", "postgres"))
    # The image keeps its data here. A volume at /data would save nothing.
    assert services["falkordb"]["volumes"] == ["graph:/var/lib/falkordb/data"]
