"""An outside action in a line."""

from typing import Any

from agents.outside.connections import TOOLKITS
from infra.text import shorten

# The names that the services give to these arguments.
_RECIPIENTS = ("recipient_email", "to", "extra_recipients", "cc", "bcc", "attendees", "email_address")
_SUBJECTS = ("subject", "title", "summary", "name", "text")


def action_name(slug: str) -> str:
    toolkit, _, action = slug.lower().partition("_")
    return f"{TOOLKITS.get(toolkit, toolkit)}: {action.replace('_', ' ')}"


def recipient(arguments: dict[str, Any]) -> str:
    named = [arguments[name] for name in _RECIPIENTS if arguments.get(name)]
    if arguments.get("owner") and arguments.get("repo"):
        named.append(f"{arguments['owner']}/{arguments['repo']}")
    return _line(", ".join(str(one) for value in named for one in (value if isinstance(value, list) else [value])))


def subject(arguments: dict[str, Any]) -> str:
    return _line(next((str(arguments[name]) for name in _SUBJECTS if arguments.get(name)), ""))


def summary(slug: str, arguments: dict[str, Any]) -> str:
    to, about = recipient(arguments), subject(arguments)
    return action_name(slug) + (to and f" to {to}") + (about and f", ‘{about}’")


def _line(text: str) -> str:
    return shorten(" ".join(text.split()), 120)
