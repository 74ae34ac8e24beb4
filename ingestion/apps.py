from django.apps import AppConfig


class IngestionConfig(AppConfig):
    name = "ingestion"

    def ready(self) -> None:
        from ingestion import leavers, parsing, pipeline, rereading  # noqa: F401 - they register their job handlers
