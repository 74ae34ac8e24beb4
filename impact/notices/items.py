"""One thing that a notice says."""

from pydantic import BaseModel

from knowledge.changes import WITHDRAWN
from tenants.scope import Scope

UNSEEN = "You may not read what replaces it."


class Item(BaseModel):
    opening: str
    was: str = ""  # what the reader was told, or what a thing of theirs relies on
    now: str = ""
    origin: str = ""  # the document, version and date
    progress: str = ""
    answer: str | None = None  # the id of the answer that it corrects
    sources: list[int] = []
    # For a reader who may not see its sources: what is left to say, and why there is no more.
    fallback: str = ""
    why_hidden: str = ""

    def seen_by(self, scope: Scope) -> "Item":
        return self if scope.reads_all(self.sources) else self.hidden()

    def hidden(self) -> "Item":
        return Item(opening=f"{self.fallback} {self.why_hidden}".strip(), answer=self.answer)

    def erased(self) -> "Item":
        return self.model_copy(update={"why_hidden": self.why_hidden and WITHDRAWN}).hidden()

    @property
    def lines(self) -> list[str]:
        was = f"Earlier I told you: {self.was} That no longer holds." if self.answer else f"relies on: {self.was}"
        contrast = [was, f"Now: {self.now}"] if self.was else []
        return list(filter(None, [self.opening, *contrast, self.origin and f"Source: {self.origin}.", self.progress]))

    @property
    def text(self) -> str:
        return " ".join(self.lines)
