"""Reading settings from `COMPANYMIND_*` variables, and the secrets that are generated instead."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

PREFIX = "COMPANYMIND_"
NAMES: set[str] = set()  # every variable that was read; a test checks that each is documented


def text(name: str, default: str = "") -> str:
    NAMES.add(PREFIX + name)
    return os.environ.get(PREFIX + name, "").strip() or default


def flag(name: str) -> bool:
    return text(name).lower() in ("1", "true", "yes", "on")


def number(name: str, default: float) -> float:
    try:
        return float(text(name) or default)
    except ValueError:
        raise ValueError(f"{PREFIX}{name} must be a number") from None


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
