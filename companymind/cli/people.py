"""Operators' commands for organisations, members and passwords. They work whether or not the server runs."""

import json
from pathlib import Path

import click
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from companymind.cli.manage import migrate
from companymind.cli.operations import as_json, finish_jobs, new_file, operator, report
from companymind.cli.up import stores_running
from infra import health, jobs
from infra.text import require_storable
from operations import backups
from tenants import keys, organizations, purging, signin
from tenants.models import Organization, Role
from tenants.scope import GRAPH_PREFIX, system_scope


@click.group()
def org() -> None:
    """Create, list, export and delete organisations."""


@org.command("create")
@click.argument("name")
@click.option("--owner", required=True, metavar="EMAIL")
@as_json
def create_organization(name: str, owner: str, as_json: bool) -> None:
    """Create an organisation, and print its id and its owner's API key."""
    require_storable([name, owner], "An argument")
    migrate()
    with transaction.atomic():
        created = organizations.create_organization(name, owner=organizations.vouched_user(owner))
        _show({"org": created.organization.uid, "key": keys.issue_first_key(created)}, owner, as_json)


@org.command("list")
def list_organizations() -> None:
    """Print each organisation's id and name."""
    migrate()
    for organization in Organization.objects.order_by("id"):
        click.echo(f"{organization.uid}  {organization.name}")


@org.command("export")
@click.argument("org_uid")
@new_file
def export_organization(org_uid: str, file: Path) -> None:
    """Write all of an organisation's data, private documents too, to a ZIP file."""
    with stores_running():
        report(backups.export(file, operator(org_uid)), file)


@org.command("delete")
@click.argument("org_uid")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def delete_organization(org_uid: str, yes: bool) -> None:
    """Erase an organisation and all that it holds, for good."""
    require_storable(org_uid, "An argument")
    with stores_running():
        # A graph can outlast its organisation, if the database was set back or replaced.
        exists = Organization.objects.filter(uid=org_uid).exists()
        scope = operator(org_uid) if exists or GRAPH_PREFIX + org_uid not in health.graph_names() else None
        if not yes:
            click.confirm(f"Erase {scope.organization if scope else 'this graph'} for good?", abort=True)
        if scope:
            organizations.delete_organization(scope, confirm=org_uid)
        else:
            purging.purge_later(org_uid, members=())
        finish_jobs([jobs.INSTALLATION])
    click.echo(f"{org_uid} is deleted.")


@click.group()
def member() -> None:
    """Add members to an organisation."""


@member.command("add")
@click.argument("org_uid")
@click.argument("email")
@click.option("--role", type=click.Choice(Role.values), default=Role.MEMBER.value, show_default=True)
@as_json
def add_member(org_uid: str, email: str, role: str, as_json: bool) -> None:
    """Add a member, and print their API key."""
    require_storable([org_uid, email], "An argument")
    migrate()
    with transaction.atomic():
        added = organizations.add_member(system_scope(org_uid), organizations.vouched_user(email), Role(role))
        _show({"key": keys.issue_first_key(added)}, email, as_json)


@click.command()
@click.argument("email")
@click.password_option("--password", "new_password", help="Asked for if left out.")
def password(email: str, new_password: str) -> None:
    """Set the password with which someone signs in."""
    try:
        validate_password(new_password)
    except ValidationError as error:
        raise click.ClickException(" ".join(error.messages)) from None
    migrate()
    signin.set_password(email, new_password)
    click.echo(f"{email} can now sign in with it.")


def _show(values: dict[str, str], email: str, as_json: bool) -> None:
    lines = [f"{name}: {value}" for name, value in values.items()]
    lines.append(f"The key is shown only now. For signing in with a browser, run: companymind password {email}")
    transaction.on_commit(lambda: click.echo(json.dumps(values) if as_json else "\n".join(lines)))
