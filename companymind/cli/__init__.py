"""The `companymind` command."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from infra.errors import CompanyMindError

# Clients only speak HTTP. The rest open the data folder, so Django is set up for them alone.
_CLIENTS = {"sync": "sync", "ask": "ask", "reread": "reread", "source": "source"}
_LOCAL = {
    "up": "up",
    **dict.fromkeys(("org", "member", "password"), "people"),
    **dict.fromkeys(("doctor", "rebuild", "backup", "restore"), "operations"),
    "manage": "manage",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_LOCAL, *_CLIENTS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _LOCAL:
            _set_up_django()
        module = (_CLIENTS | _LOCAL).get(cmd_name)
        return getattr(import_module(f"{__name__}.{module}"), cmd_name) if module else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CompanyMindError as error:
            raise click.ClickException(error.message) from None
        except Exception as error:
            if ctx.invoked_subcommand in _LOCAL and (disk := import_module("infra.disk")).is_cause_of(error):
                raise click.ClickException(disk.DiskFull().message) from None
            raise


@click.group(cls=_Commands)
@click.version_option(package_name="companymind")
def main() -> None:
    """Cited answers from your company's documents."""


def _set_up_django() -> None:
    import django

    _refuse_foreign_agents()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "companymind.settings")
    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(
            f"Cannot use the data folder ({error}). Set COMPANYMIND_DATA_DIR to another."
        ) from None
    except ValueError as error:
        cause = error.__cause__ or error
        raise click.ClickException(f"A setting is wrong ({cause}). Check the COMPANYMIND_* variables.") from None


def _refuse_foreign_agents() -> None:
    spec = find_spec("agents")
    if not (spec and spec.origin and "CompanyMind" in Path(spec.origin).read_text(errors="replace")):
        raise click.ClickException(
            "Another package named `agents` (openai-agents has one) hides CompanyMind's. "
            "Install CompanyMind in an environment of its own, for example with pipx."
        )
