from django.apps import AppConfig


class ImpactConfig(AppConfig):
    name = "impact"

    def ready(self) -> None:
        from impact import reminders, tracing  # noqa: F401 - it and what it imports register their job handlers
        from impact.notices import mail, source_alerts  # noqa: F401
