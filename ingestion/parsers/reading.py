"""What a parser reports beside its blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ingestion.blocks import Block


class Unreadable(Exception):
    """The file cannot be read. The message gives the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def damaged(what: str) -> Unreadable:
    return Unreadable("damaged", f"This {what} is damaged or incomplete. Save or export it again and upload the copy.")


def password_protected() -> Unreadable:
    return Unreadable("password_protected", "This file needs a password. Remove the password and upload it again.")


def over_limit(limit: int, unit: str, remedy: str = "Split it into smaller files.") -> Unreadable:
    return Unreadable("limit_exceeded", f"This file is past the limit of {limit:,} {unit}. {remedy}")


@dataclass(frozen=True)
class Member:
    """A file in an archive, which becomes a document of its own: its bytes, or why there are none."""

    path: str
    data: bytes = b""
    refusal: Unreadable | None = None


@dataclass
class Reading:
    name: str
    read_nested: Callable[[bytes, "Reading"], Iterator[Block]]
    # Takes an archive's members. Without it they are read into this document, as in a mail's attachment.
    keep_member: Callable[[Member], None] | None = None
    depth: int = 0
    format: str = ""
    title: str = ""
    warnings: list[str] = field(default_factory=list)
    is_partial: bool = False
    has_members: bool = False

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def leave_out(self, part: str, reason: str) -> None:
        self.is_partial = True
        self.warn(f"Not read: {part}. {reason}")

    def nested(self, name: str, data: bytes, area: str) -> Iterator[Block]:
        """The blocks of a file inside this one. If it cannot be read, this one is partial."""
        inner = Reading(name, self.read_nested, depth=self.depth + 1)
        try:
            for block in self.read_nested(data, inner):
                within = block.location.area
                block.location = block.location._replace(area=f"{area}, {within}" if within else area)
                block.level += 1
                yield block
        except Unreadable as refusal:
            self.leave_out(area, refusal.message)
        self.is_partial |= inner.is_partial
        for warning in inner.warnings:
            self.warn(f"In {area}: {warning}")


def page_ranges(numbers: list[int], noun: str = "page") -> str:
    """`pages 2-4, 9`"""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    return f"{noun}{'s' * (len(numbers) > 1)} " + ", ".join("-".join(map(str, run)) for run in runs)
