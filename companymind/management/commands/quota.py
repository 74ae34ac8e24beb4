import getpass
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from infra.errors import CompanyMindError
from ingestion import quotas
from ingestion.parsers.limits import MB
from tenants.scope import operator_scope

_NAMES = ("documents", "megabytes")


def amount(text: str) -> int | None:
    if text != "default" and not 0 <= int(text) < 2**31:
        raise ValueError(text)
    return None if text == "default" else int(text)


class Command(BaseCommand):
    help = "Show an organisation's quotas, or change them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("organization", help="Its id.")
        for name in _NAMES:
            parser.add_argument(f"--{name}", type=amount, default=SUPPRESS, help="A number, 0 for any, or `default`.")

    def handle(self, organization: str, **options: Any) -> str:
        try:
            scope = operator_scope(organization, getpass.getuser())
        except CompanyMindError as error:
            raise CommandError(error.message) from None
        if changes := {name: options[name] for name in _NAMES if name in options}:
            quotas.set_quotas(scope, **changes)
        found = quotas.standing(scope)
        return (
            f"Documents: {found.used.documents} of {found.allowed.documents or 'any number'}\n"
            f"Megabytes: {found.used.bytes / MB:.1f} of {found.allowed.bytes // MB or 'any number'}"
        )
