"""Citations: a verbatim piece of one version of one document, and where it stands."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from knowledge.locations import Location
from knowledge.statements import Kind, Statement


@dataclass(frozen=True, slots=True)
class Source:
    """The version of a document that is in force."""

    number: int  # of its resource, which decides who may read it
    id: str
    path: str
    title: str
    version: int
    url: str = ""  # of the original, for a document from a source


class Citation(BaseModel):
    model_config = ConfigDict(frozen=True)

    document_id: str
    path: str
    version: int
    part: int
    quote: str
    start: int = Field(description="The quote's offset in the version's text, in code points.")
    end: int
    where: str = Field(description="The location in words, such as 'page 3, clause 7.2'.")
    page: int | None = None
    slide: int | None = None
    sheet: str | None = None
    cell: str | None = None
    clause: str | None = None
    line: int | None = None
    timestamp: str | None = None
    area: str | None = None
    url: str | None = Field(default=None, description="The original, for a document from a source.")
    source: int = Field(default=0, exclude=True)

    @classmethod
    def of(cls, source: Source, part: int, statement: Statement) -> "Citation":
        return cls(
            document_id=source.id,
            path=source.path,
            version=source.version,
            part=part,
            quote=statement.text,
            start=statement.start,
            end=statement.end,
            where=str(statement.location),
            url=source.url or None,
            source=source.number,
            **statement.location.packed(),
        )

    @property
    def label(self) -> str:
        return f"[{self.path}, part {self.part}]"


class Cited(Citation):
    """A citation that is stored, and so keeps the number that decides who may read it."""

    source: int = 0

    @classmethod
    def keep(cls, citation: Citation) -> "Cited":
        return cls(**dict(citation))

    @classmethod
    def at(cls, source: Source, text: str, start: int, part: int, location: dict[str, Any]) -> "Cited":
        return cls.keep(Citation.of(source, part, Statement(text, start, Kind.PARAGRAPH, Location(**location))))

    @property
    def shown(self) -> Citation:
        return Citation(**dict(self))
