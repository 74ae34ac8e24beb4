"""Operators' commands for checking, rebuilding and backing up. They work whether or not the server runs."""

import json
import os
import time
from collections.abc import Collection
from pathlib import Path

import click

from companymind.cli.up import stores_running
from infra import broker, health, jobs
from infra.errors import Unavailable
from infra.jobs import worker
from infra.models import Job
from infra.text import require_storable
from knowledge import schema
from operations import backups, rebuilding, restoring
from operations.doctor import Finding, Level, examine
from tenants.models import Organization
from tenants.scope import Scope, operator_scope, system_scope

_STALL_SECONDS = 30


def _storable(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    require_storable(list(values), "An argument")
    return values


def _in_a_folder(context: click.Context, parameter: click.Parameter, file: Path) -> Path:
    if not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise click.BadParameter(f"{file.parent} is not a folder that you can write to.")
    return file


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
chosen = click.option(
    "--org", "tenants", multiple=True, metavar="ORG_UID", callback=_storable, help="Only this one. May be repeated."
)
new_file = click.argument("file", type=click.Path(dir_okay=False, path_type=Path), callback=_in_a_folder)


@click.command()
@chosen
@click.option("--repair", is_flag=True, help="Mend what can be mended, then check again.")
@as_json
def doctor(tenants: tuple[str, ...], repair: bool, as_json: bool) -> None:
    """Compare the database, the files and the graphs. Exits with 1 if there is a problem."""
    with stores_running():
        findings = examine(tenants)
        mendable = [finding for finding in findings if finding.repair and repair]
        for finding in mendable:
            assert finding.repair
            click.echo(f"Repairing: {_line(finding)}", err=True)
            finding.repair()
        if mendable:
            finish_jobs({finding.organization or jobs.INSTALLATION for finding in mendable})
            findings = examine(tenants)
    problems = [finding for finding in findings if finding.level == Level.PROBLEM]
    if as_json:
        listed = [vars(finding) | {"repair": bool(finding.repair)} for finding in findings]
        click.echo(json.dumps({"ok": not problems, "findings": listed}))
    else:
        for finding in findings:
            click.echo(f"{finding.level}: {_line(finding)}")
        click.echo(_verdict(problems))
    if problems:
        raise SystemExit(1)


def _line(finding: Finding) -> str:
    return f"{finding.organization}: {finding.message}" if finding.organization else finding.message


def _verdict(problems: list[Finding]) -> str:
    if not problems:
        return "The stores agree."
    mendable = sum(1 for problem in problems if problem.repair)
    return f"Problems: {len(problems)}. `companymind doctor --repair` can mend {mendable} of them."


@click.command()
@chosen
@click.option("--keep-vectors", is_flag=True, help="Embed only what has no vector of the model in use.")
def rebuild(tenants: tuple[str, ...], keep_vectors: bool) -> None:
    """Make passages, facts and vectors again from the stored documents."""
    with stores_running():
        # One at a time, since an organisation cannot be asked questions while its turn lasts.
        for scope in [operator(tenant) for tenant in tenants or Organization.objects.values_list("uid", flat=True)]:
            rebuilding.request(scope, keep_vectors=keep_vectors)
            finish_jobs([scope.tenant])
            schema.open_graph(system_scope(scope.tenant))
            click.echo(f"Rebuilt {scope.tenant}  {scope.organization}")


@click.command()
@new_file
@chosen
def backup(file: Path, tenants: tuple[str, ...]) -> None:
    """Write the installation, or some organisations, to a ZIP file."""
    with stores_running():
        report(backups.back_up(file, tenants), file)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@chosen
@click.option(
    "--replace", is_flag=True, help="Set the content of organisations that exist back. Access stays as it is."
)
def restore(file: Path, tenants: tuple[str, ...], replace: bool) -> None:
    """Load a backup. Organisations that it does not hold are left alone."""
    with stores_running():
        outcome = restoring.restore(file, tenants, replace=replace)
        finish_jobs(outcome.organizations)  # which rebuild their graphs
    for tenant, name in outcome.organizations.items():
        click.echo(f"Restored {tenant}  {name}")
    for warning in outcome.warnings:
        click.echo(f"warning: {warning}", err=True)


def operator(tenant: str) -> Scope:
    require_storable(tenant, "An argument")
    return operator_scope(tenant, "command line")


def report(outcome: backups.Outcome, file: Path) -> None:
    for warning in outcome.warnings:
        click.echo(f"warning: {warning}", err=True)
    click.echo(f"Wrote {file} ({file.stat().st_size:,} bytes). Organisations: {len(outcome.organizations)}.")
    for tenant, why in outcome.left_out.items():
        click.echo(f"problem: {tenant} is not in it. {why}", err=True)
    if outcome.left_out:
        raise SystemExit(1)


def finish_jobs(tenants: Collection[str]) -> None:
    """Wait for a worker to do these tenants' jobs, or be one if none is running."""
    unfinished = jobs.unfinished(*tenants).filter(lane__in=jobs.INTERNAL_LANES)
    seen, since = set[int](), time.monotonic()
    while rows := list(unfinished.values_list("pk", "state", "error")):
        if not health.check()["graph"]:
            raise Unavailable("FalkorDB is not answering. The work is queued, and will be done when it is back.")
        if (left := {pk for pk, _, _ in rows}) != seen:
            seen, since = left, time.monotonic()
        is_handed_back = all(state == Job.State.PENDING and error for _, state, error in rows)
        if is_handed_back and time.monotonic() > since + _STALL_SECONDS:
            raise Unavailable(f"The work is queued, but cannot go on. {rows[0][2]}")
        if not broker.worker_is_running():
            worker.sweep()
            if [lane for lane in jobs.INTERNAL_LANES if worker.run_next(lane)]:
                continue
        time.sleep(0.2)
