import click

from companymind.cli.client import Client


@click.command()
@click.option("--prefix", default="", metavar="PATH", help="Only documents whose path starts so.")
@click.option("--wait/--no-wait", default=True, help="Wait until everything has been read.")
def reread(prefix: str, wait: bool) -> None:
    """Read the stored files again with this release's parsers. Reads COMPANYMIND_URL and an admin's COMPANYMIND_KEY."""
    client = Client()
    count = client.call("POST", "documents/reread", json={"prefix": prefix})["documents"]
    click.echo(f"Reading {count:,} document{'s' * (count != 1)} again.")
    if wait:
        client.wait_until_settled()
        click.echo("Done. Those that now read differently are listed under Changes.")
