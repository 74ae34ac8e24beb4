"""The description from which an owner makes their own Slack app."""

import json
from typing import Any

from django.urls import reverse

_SCOPES = [
    *("app_mentions:read", "im:history", "chat:write"),
    *("channels:history", "groups:history"),  # follow-ups in a thread
    *("channels:read", "groups:read"),  # who is in a channel
    *("users:read", "users:read.email"),  # which member a user is
]
_EVENTS = ["app_mention", "message.im", "message.channels", "message.groups"]


def as_json(site: str, organization: str, *, uses_socket: bool) -> str:
    def address(name: str) -> dict[str, Any]:
        return {} if uses_socket else {"request_url": site + reverse(name, args=[organization])}

    manifest = {
        "display_information": {
            "name": "CompanyMind",
            "description": "Answers from your documents, with their sources.",
        },
        "features": {
            "bot_user": {"display_name": "CompanyMind", "always_online": True},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        },
        "oauth_config": {"scopes": {"bot": _SCOPES}},
        "settings": {
            "event_subscriptions": {**address("slack-events"), "bot_events": _EVENTS},
            "interactivity": {"is_enabled": True, **address("slack-actions")},
            "socket_mode_enabled": uses_socket,
            "token_rotation_enabled": False,
        },
    }
    return json.dumps(manifest, indent=2)
