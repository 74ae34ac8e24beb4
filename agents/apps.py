from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents import asking, fixers, slack  # noqa: F401 - they register job handlers, and the agents' part in a change
        from agents.outside import sending  # noqa: F401
