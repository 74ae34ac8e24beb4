"""Photographs and scans of text."""

import io
from collections.abc import Iterable, Iterator

from PIL import Image, ImageOps, ImageSequence

from ingestion.blocks import Block
from ingestion.parsers import limits, ocr
from ingestion.parsers.pdf.layout import Layout, Page
from ingestion.parsers.reading import Reading, Unreadable, over_limit
from knowledge.locations import Location

Image.MAX_IMAGE_PIXELS = None  # checked here, with a message that names the limit
_LONGEST_SIDE = 2500
_SMALLEST_SIDE = 300  # of a picture that could hold text worth reading; smaller ones are logos and icons


def parse(data: bytes, reading: Reading) -> Iterator[Block]:
    image = Image.open(io.BytesIO(data))
    frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if frames > limits.OCR_PAGES:
        raise over_limit(limits.OCR_PAGES, "scanned pages")
    numbered = zip(range(1, frames + 1), ImageSequence.Iterator(image), strict=False)
    yield from _blocks([_page(frame, Location(page=number)) for number, frame in numbered])
    reading.warn(ocr.notice("this image"))


def embedded(pictures: Iterable[bytes], reading: Reading, location: Location) -> Iterator[Block]:
    """The text of pictures that stand in for a document's or a slide's own."""
    for image in _large(pictures):
        try:
            page = _page(image, location)
        except (Unreadable, OSError):
            reading.leave_out(f"a picture ({location})", "It is damaged or too large.")
            continue
        if page.spans:
            reading.warn(ocr.notice("the pictures that stand in place of text"))
            yield from _blocks([page])


def note_unread(pictures: Iterable[bytes], reading: Reading) -> None:
    if count := len(list(_large(pictures))):
        reading.warn(unread_notice(f"{count} found"))


def could_hold_text(pictures: Iterable[bytes]) -> bool:
    return any(True for _ in _large(pictures))


def unread_notice(which: str) -> str:
    return f"Text inside pictures is not read ({which}). Upload a picture by itself to have it read."


def _large(pictures: Iterable[bytes]) -> Iterator[Image.Image]:
    for data in pictures:
        try:
            image = Image.open(io.BytesIO(data))
        except OSError:  # a drawing format that Pillow does not know
            continue
        if max(image.size) >= _SMALLEST_SIDE and image.format not in ("WMF", "EMF"):
            yield image


def _page(image: Image.Image, location: Location) -> Page:
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise over_limit(limits.IMAGE_PIXELS, "pixels", "Scale it down and upload it again.")
    upright = ImageOps.exif_transpose(image)
    upright.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    paper = Image.new("RGBA", upright.size, "white")
    paper.alpha_composite(upright.convert("RGBA"))
    return Page(ocr.spans_of(paper), paper.height, location, is_scanned=True)


def _blocks(pages: list[Page]) -> Iterator[Block]:
    layout = Layout(pages)
    for page in pages:
        yield from layout.read(page)
    yield from layout.finish()
