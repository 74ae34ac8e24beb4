"""Where in a file a piece of text stands."""

from typing import Any, NamedTuple

# Areas whose text is out of date.
HIDDEN_SHEET, HIDDEN_SLIDE, QUOTED_HISTORY = "hidden sheet", "hidden slide", "quoted history"
# Words whose rows and columns could not be told. They can be found and quoted, but give no facts.
UNCLEAR = "unclear layout"


class Location(NamedTuple):
    page: int | None = None
    slide: int | None = None
    sheet: str | None = None
    cell: str | None = None  # a cell or a range, such as B7 or A7:F7
    clause: str | None = None
    line: int | None = None
    timestamp: str | None = None
    area: str | None = None  # outside the body: header, footnote 2, notes, attachment plan.pdf

    @property
    def is_unclear(self) -> bool:
        return (self.area or "").endswith(UNCLEAR)

    def as_unclear(self) -> "Location":
        return self._replace(area=f"{self.area}, {UNCLEAR}" if self.area else UNCLEAR)

    def packed(self) -> dict[str, Any]:
        return {name: value for name, value in zip(self._fields, self, strict=True) if value is not None}

    def __str__(self) -> str:
        bare = ("area", "timestamp")
        return ", ".join(str(value) if name in bare else f"{name} {value}" for name, value in self.packed().items())


NOWHERE = Location()
