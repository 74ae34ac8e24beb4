import json

import click

from companymind.cli.client import Client
from infra.text import require_storable


@click.command()
@click.argument("question", nargs=-1, required=True)
@click.option("--conversation", metavar="ID", help="Continue an earlier conversation.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole answer as JSON.")
def ask(question: tuple[str, ...], conversation: str | None, as_json: bool) -> None:
    """Ask a question. Reads COMPANYMIND_URL and COMPANYMIND_KEY."""
    require_storable(question, "The question")
    answer = Client().call("POST", "ask", json={"question": " ".join(question), "conversation": conversation})
    if as_json:
        click.echo(json.dumps(answer, ensure_ascii=False, indent=2))
        return
    click.echo(answer["text"])
    if sources := dict.fromkeys(_source(citation) for citation in answer["citations"]):
        click.echo("\nSources:\n" + "\n".join(sources))
    for notice in answer["notices"]:
        click.secho(notice, err=True, fg="yellow")


def _source(citation: dict[str, object]) -> str:
    return f"  {citation['path']}, version {citation['version']}, {citation['where']}".rstrip(", ")
