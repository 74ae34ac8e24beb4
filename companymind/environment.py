"""Reading settings from `COMPANYMIND_*` variables, and the secrets that are generated instead."""

import json
import math
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from platformdirs import user_data_path

PREFIX = "COMPANYMIND_"
NAMES: set[str] = set()  # every variable that was read; a test checks that each is documented
_ON, _OFF = ("on", "1", "true", "yes"), ("off", "0", "false", "no")


def text(name: str, default: str = "") -> str:
    NAMES.add(PREFIX + name)
    return os.environ.get(PREFIX + name, "").strip() or default


def flag(name: str, default: bool = False) -> bool:
    word = text(name, "on" if default else "off").lower()
    if word not in _ON + _OFF:
        raise ValueError(f"{PREFIX}{name} must be on or off")
    return word in _ON


def number(name: str, default: float) -> float:
    """A negative price, say, would turn a budget into none."""
    with suppress(ValueError):
        if 0 <= (value := float(text(name) or default)) < math.inf:
            return value
    raise ValueError(f"{PREFIX}{name} must be a number, 0 or more")


def count(name: str, default: int) -> int:
    if not (digits := text(name, str(default))).isdecimal():
        raise ValueError(f"{PREFIX}{name} must be a whole number, 0 or more")
    return int(digits)


def storage(url: str, folder: Path) -> dict[str, Any]:
    """An entry of Django's STORAGES: a folder, a bucket, or any other backend written out as JSON."""
    if url.startswith("{"):
        try:
            return json.loads(url)
        except ValueError:
            raise ValueError(f"{PREFIX}FILES_URL must be valid JSON if it begins with a brace") from None
    parts = urlsplit(url)
    if parts.scheme in ("", "file"):
        location = Path(unquote(parts.path) or folder).expanduser().resolve()
        return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": location}}
    query = dict(parse_qsl(parts.query))
    unknown = query.keys() - {"region", "endpoint"}
    # Without keys, boto3 would search the machine and its cloud for some.
    if parts.scheme != "s3" or not (parts.username and parts.password and parts.hostname) or unknown:
        raise ValueError(f"{PREFIX}FILES_URL must be a folder, or s3://key:secret@bucket/prefix?region=…&endpoint=…")
    options = {
        "access_key": unquote(parts.username),
        "secret_key": unquote(parts.password),
        "bucket_name": parts.hostname,
        "location": unquote(parts.path).strip("/"),
        "region_name": query.get("region", "us-east-1"),
        "endpoint_url": query.get("endpoint"),
    }
    return {"BACKEND": "infra.buckets.Bucket", "OPTIONS": options}


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def data_dir() -> Path:
    folder = Path(text("DATA_DIR") or user_data_path("companymind")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def generated_secret(path: Path, length: int = 48) -> str:
    """Made on first use, readable only by its owner. Of two processes that start together, one's secret wins."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(length))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
