"""What a connector is, and what it tells the engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict

from ingestion.paths import is_clutter
from sources.remote import Remote
from tenants.mirrors import NOBODY, Readers

_DOCUMENTS = (
    *("md", "markdown", "mdx", "txt", "rst", "adoc", "html", "htm", "csv", "tsv", "yaml", "yml", "json", "vtt", "srt"),
    *(
        "pdf",
        "docx",
        "doc",
        "rtf",
        "odt",
        "xlsx",
        "xlsm",
        "xls",
        "ods",
        "pptx",
        "odp",
        "eml",
        "msg",
        "zip",
        "tif",
        "tiff",
    ),
)


@dataclass(frozen=True)
class Entry:
    """One thing in a listing. It is stored as JSON, and handed back to fetch the thing."""

    id: str
    path: str
    version: str  # anything that changes when its content does
    url: str = ""
    title: str = ""
    memo: dict[str, Any] = field(default_factory=dict)  # the connector's own
    problem: str = ""  # it is there but could not be looked at, so its document stays as it is


@dataclass(frozen=True)
class Page:
    entries: Sequence[Entry]
    checkpoint: Any = None  # JSON, from which a listing can go on. None on the last page.
    has_gaps: bool = False  # something could not be listed, so what is missing is not known to be gone
    snapshot: str = ""  # names all that was listed, as a commit does
    is_unchanged: bool = False  # since the snapshot that the connector was given, so nothing is listed


class Folder(NamedTuple):
    id: str
    name: str


class Settings(BaseModel):
    """A field's title and description are shown on the form. A `SecretStr` is encrypted, and never shown again."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=10_000)


@dataclass(frozen=True)
class Context:
    remote: Remote
    source_id: str = ""
    snapshot: str = ""
    last_entry: Callable[[str], Entry | None] = lambda id: None


class Connector(ABC):
    label: ClassVar[str]
    guide: ClassVar[Sequence[str]]  # what to create at the other end, step by step
    Options: ClassVar[type[Settings]]
    folders_field: ClassVar[str] = "folders"  # the option that holds the chosen ones of `folders()`
    address_fields: ClassVar[Sequence[str]] = ()  # the options that hold a URL
    has_permissions: ClassVar[bool] = False
    has_stable_ids: ClassVar[bool] = True  # or else the id is the path, and a move has to be recognised

    def __init__(self, options: Any, context: Context) -> None:
        self.options, self.context, self.remote = options, context, context.remote

    @abstractmethod
    def folders(self) -> list[Folder]:
        """What an admin can choose from. This is also the test of the connection."""

    @abstractmethod
    def pages(self, checkpoint: Any) -> Iterator[Page]:
        """Everything that is there, without its content. `checkpoint` is None at the start."""

    @abstractmethod
    def fetch(self, entry: Entry) -> bytes: ...

    def reference(self, entry: Entry) -> str:
        """What a version that was fetched now is known by."""
        return ""

    def readers(self, entry: Entry) -> Readers:
        """What it learns may be kept for other entries, until `forget`."""
        return NOBODY

    def members(self, group: str) -> Iterable[str]:
        """The verified addresses behind a name that `readers` gave."""
        return ()

    def forget(self) -> None:  # noqa: B027 - most keep nothing
        """Drop what is known of permissions, so that `readers` asks again."""

    def finish(self) -> None:  # noqa: B027
        """Nothing is left to fetch."""


def is_document(path: str) -> bool:
    """Code, pictures and the files of tools are passed over."""
    name = PurePosixPath(path)
    is_known = name.suffix.lower()[1:] in _DOCUMENTS or name.name.upper() in ("CODEOWNERS", "README")
    return is_known and not is_clutter(path) and "-lock." not in name.name


def as_name(title: str) -> str:
    """A title as one step of a path."""
    return " ".join(title.replace("/", "∕").replace("\\", "∕").split()).lstrip(".")[:120] or "Untitled"
