"""Sources from the command line, as a client of the API."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import click

from companymind.cli.client import Client

_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")


@click.group()
def source() -> None:
    """Keep documents in step with where they live. Reads COMPANYMIND_URL and an admin's COMPANYMIND_KEY."""


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--set", "pairs", multiple=True, metavar="NAME=VALUE", help="A setting. A list is written as JSON."
        ),
        click.option(
            "--secret", "secrets", multiple=True, metavar="NAME", help="A setting to be asked for, or piped in."
        ),
        click.option(
            "--visibility", type=click.Choice(["org", "private", "source"]), help="Who may read its documents."
        ),
        click.option("--group", "groups", multiple=True, metavar="NAME", help="Or else, a group that may."),
        click.option("--minutes", type=int, help="Between syncs."),
        click.option("--wait/--no-wait", default=True, help="Wait until everything has been read."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@source.command()
@click.argument("what", metavar="ADDRESS|KIND")
@click.option("--kind", help="For an address: git or web. By default, it is told from the address.")
@click.option("--name", help="The folder that its documents appear in. By default, the end of the address.")
@click.option("--test", "is_a_test", is_flag=True, help="Only test the connection, and list its folders.")
@_with_settings
def add(what: str, kind: str | None, name: str | None, is_a_test: bool, wait: bool, **given: Any) -> None:
    """Connect a git repository or a web page by its address, or any other kind by its settings."""
    body, client = _body(**given), Client()
    if "://" in what:
        parts = urlsplit(what)
        steps = [step for step in parts.path.split("/") if step]
        is_git = parts.path.endswith(".git") or (parts.hostname in _FORGES and len(steps) == 2)
        body["settings"]["url"], kind = what, kind or ("git" if is_git else "web")
        name = name or (steps[-1].removesuffix(".git") if kind == "git" and steps else parts.hostname)
    body |= {"kind": kind or what, "name": name or what}
    if is_a_test:
        click.echo("The connection works.")
        for folder in client.call("POST", "sources/test", json=body)["folders"]:
            click.echo(f"{folder['id']}\t{folder['name']}")
    else:
        _follow(client, client.call("POST", "sources", json=body), wait)


@source.command()
@click.argument("name")
@_with_settings
def change(name: str, wait: bool, **given: Any) -> None:
    """Change its settings, its credentials or its readers."""
    client = Client()
    _follow(client, client.call("PATCH", _path(client, name), json=_body(**given)), wait)


@source.command("list")
@click.option("--json", "as_json", is_flag=True)
def listing(as_json: bool) -> None:
    """Each source, and how it is doing."""
    found = list(Client().listed("sources"))
    click.echo(json.dumps(found, indent=2) if as_json else "\n".join(map(_line, found)) or "No source is connected.")


@source.command()
@click.argument("name")
@click.option("--confirm-deletions", is_flag=True, help="First erase the documents that are gone from it.")
@click.option("--wait/--no-wait", default=True)
def sync(name: str, confirm_deletions: bool, wait: bool) -> None:
    """Sync it now."""
    path = _path(client := Client(), name)
    if confirm_deletions:
        client.call("POST", f"{path}/confirm-deletions")
    _follow(client, client.call("POST", f"{path}/sync"), wait)


@source.command()
@click.argument("name")
@click.option("--documents", type=click.Choice(["keep", "delete"]), prompt="Keep or delete its documents?")
def remove(name: str, documents: str) -> None:
    """Stop syncing it, and forget its credentials."""
    (client := Client()).call("DELETE", _path(client, name), params={"documents": documents})
    click.echo(f"Removed {name}.")


def _body(pairs: tuple[str, ...], secrets: tuple[str, ...], **others: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        try:
            settings[name] = json.loads(value) if value.startswith(("[", "{")) else value
        except ValueError:
            raise click.BadParameter(f"{name} is not valid JSON.", param_hint="--set") from None
    piped = None if sys.stdin.isatty() else sys.stdin
    for name in secrets:  # one that is piped in alone may have several lines, as a key file has
        asked = (piped.readline() if secrets[1:] else piped.read()) if piped else click.prompt(name, hide_input=True)
        settings[name] = asked.strip()
    return {"settings": settings} | {name: value for name, value in others.items() if value}


def _path(client: Client, name: str) -> str:
    if found := next((one for one in client.listed("sources") if name in (one["name"], one["id"])), None):
        return f"sources/{found['id']}"
    raise click.ClickException(f"There is no source named {name}. `companymind source list` shows them.")


def _follow(client: Client, found: dict[str, Any], wait: bool) -> None:
    path = f"sources/{found['id']}"
    if wait:
        click.echo(f"Syncing {found['name']}…", err=True)
        while client.call("GET", path)["state"] == "syncing":
            time.sleep(0.5)
        client.wait_until_settled()
        found = client.call("GET", path)
    click.echo(_line(found))
    for failure in client.listed(f"{path}/failures"):
        click.echo(f"  {failure['path']}: {failure['remedy']}")
    if found["state"] == "failed":
        raise SystemExit(1)


def _line(found: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {name}" for name, count in found["progress"].items() if count and name != "listed")
    problem = found["error"]["message"] if found["error"] else ""
    return f"{found['name']}: {found['state']}{counts and f' ({counts})'}. {problem}".strip()
