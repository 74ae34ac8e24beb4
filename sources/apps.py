from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "sources"

    def ready(self) -> None:
        from sources import fetching, listing  # noqa: F401 - they register their job handlers
