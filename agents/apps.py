from importlib import import_module

from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        for module in (
            "asking",
            "changes.tracing",
            "forgetting",
            "outside.sending",
        ):  # they register their job handlers
            import_module(f"agents.{module}")
