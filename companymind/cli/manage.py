import fcntl

import click
from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.db import OperationalError

from infra.errors import Unavailable


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django management command, as manage.py does."""
    execute_from_command_line(["companymind manage", *arguments])


def migrate() -> None:
    """Bring the database up to date. Commands that start together take turns."""
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        except OperationalError as error:
            cause = str(error).partition("\n")[0]
            raise Unavailable(
                f"Cannot use the database ({cause}). Check COMPANYMIND_DATABASE_URL, or the data folder if it is unset."
            ) from None
