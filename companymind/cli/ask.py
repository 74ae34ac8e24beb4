import json
from typing import Any

import click

from companymind.cli.client import Client
from infra.text import require_storable


@click.command()
@click.argument("question", nargs=-1, required=True)
@click.option("--conversation", metavar="ID", help="Continue an earlier conversation.")
@click.option("--prefix", default="", metavar="PATH", help="Answer only from documents whose path starts so.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole answer as JSON.")
def ask(question: tuple[str, ...], conversation: str | None, prefix: str, as_json: bool) -> None:
    """Ask a question. Reads COMPANYMIND_URL and COMPANYMIND_KEY."""
    require_storable(question, "The question")
    body = {"question": " ".join(question), "conversation": conversation, "prefix": prefix}
    answer = Client().call("POST", "ask", json=body)
    if as_json:
        click.echo(json.dumps(answer, ensure_ascii=False, indent=2))
        return
    click.echo(_with_marks(answer))
    if sources := dict.fromkeys(_source(citation) for citation in answer["citations"]):
        click.echo("\nSources:\n" + "\n".join(sources))
    for notice in answer["notices"]:
        click.secho(notice, err=True, fg="yellow")


def _with_marks(answer: dict[str, Any]) -> str:
    """In bold, on a terminal."""
    text = answer["text"]
    for quote in (quote for exhibit in answer["exhibits"] for quote in exhibit["quotes"] if quote["marked"]):
        before, marked, after = quote["before"], quote["marked"], quote["after"]
        text = text.replace(before + marked + after, before + click.style(marked, bold=True) + after)
    return text


def _source(citation: dict[str, object]) -> str:
    link = f"\n    {url}" if (url := citation.get("url")) else ""
    return f"  {citation['path']}, version {citation['version']}, {citation['where']}".rstrip(", ") + link
