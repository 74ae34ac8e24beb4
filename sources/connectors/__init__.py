"""One file for each kind of source. To add one, subclass `base.Connector` and list it here."""

from importlib import import_module

from infra.errors import Invalid
from sources.connectors.base import Connector

# They are imported on use, because some of their libraries are large.
KINDS = {
    "git": "git:Git",
    "web": "web:Web",
    "s3": "s3:Bucket",
    "google_drive": "google_drive:GoogleDrive",
    "notion": "notion:Notion",
    "confluence": "confluence:Confluence",
    "sharepoint": "sharepoint:SharePoint",
    "slack": "slack:SlackChannels",
}


def of_kind(kind: str) -> type[Connector]:
    if kind not in KINDS:
        raise Invalid(f"There is no kind of source named {kind!r}. Choose one of {', '.join(KINDS)}.")
    module, name = KINDS[kind].split(":")
    return getattr(import_module(f"{__name__}.{module}"), name)
