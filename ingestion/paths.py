"""Documents' paths. They are names only, and never touch a file system."""

import re
import unicodedata
from pathlib import PurePosixPath

from infra.errors import Invalid

MAX_PATH = 500
_COPY_MARKS = {"copy", "of", "final", "draft", "new", "old", "edited", "updated", "revised", "rev", "version"}
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "node_modules", "__pycache__"}


def clean_path(path: str) -> str:
    """One spelling for each path, whichever system it comes from."""
    parts = [part.strip() for part in unicodedata.normalize("NFC", path).replace("\\", "/").split("/")]
    cleaned = "/".join(part for part in parts if part not in ("", "."))
    if not cleaned or ".." in parts:
        raise Invalid("A path needs a file name and may not hold '..'. Use one such as policies/travel.md.")
    if len(cleaned) > MAX_PATH:
        raise Invalid(f"A path may take up to {MAX_PATH} characters. Shorten it.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise Invalid("A path may not hold control characters. Rename the file.")
    return cleaned


def is_clutter(path: str) -> bool:
    """Hidden files, Office's lock files and what operating systems leave in folders."""
    return any(
        part.lower() in _CLUTTER or (part.startswith((".", "~$")) and part != ".github") for part in path.split("/")
    )


def folders_of(path: str) -> list[str]:
    """Those that it lies in, nearest first."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts) - 1, 0, -1)]


def plain_name(path: str) -> str:
    """The same for `hr/Salaries.xlsx`, `salaries (1).xlsx` and `Copy of salaries_v2 final.csv`."""
    words = re.findall(r"[^\W_]+", PurePosixPath(path).stem.casefold())
    kept = [word for word in words if word not in _COPY_MARKS and not word.removeprefix("v").isdecimal()]
    return " ".join(kept or words)[:MAX_PATH]


def member_path(archive: str, inner: str) -> str:
    path = f"{archive}/{inner}"
    return path if len(path) <= MAX_PATH else f"{path[: MAX_PATH // 2]}…{path[1 - MAX_PATH // 2 :]}"
