"""Reads any file: finds its format, runs that parser and tidies the blocks."""

from collections.abc import Iterator
from importlib import import_module

from ingestion.blocks import Block
from ingestion.parsers import limits, unclear
from ingestion.parsers.decoding import decode
from ingestion.parsers.detection import binary_format, text_format, unfenced
from ingestion.parsers.reading import Reading, Unreadable, damaged, over_limit
from ingestion.parsers.tidying import tidy

# Format: its name for users, and its parser. Parsers are imported on use, because their libraries are large.
FORMATS = {
    "pdf": ("PDF", "pdf.document:parse"),
    "docx": ("Word document", "word.document:parse"),
    "xlsx": ("Excel workbook", "excel.workbook:parse"),
    "pptx": ("PowerPoint presentation", "slides:parse"),
    "doc": ("Word document", "word.doc:parse"),
    "rtf": ("Rich Text file", "word.rtf:parse"),
    "xls": ("Excel workbook", "excel.xls:parse"),
    "msg": ("Outlook message", "outlook:parse"),
    "odt": ("OpenDocument text", "opendocument.files:parse"),
    "ods": ("OpenDocument spreadsheet", "opendocument.files:parse"),
    "odp": ("OpenDocument presentation", "opendocument.files:parse"),
    "svg": ("drawing", "svg:parse"),
    "slack": ("Slack export", "slack:parse"),
    "zip": ("ZIP archive", "archive:parse"),
    "image": ("image", "images:parse"),
    "email": ("e-mail", "mail:parse"),
    "html": ("web page", "html:parse"),
    "markdown": ("Markdown file", "markdown:parse"),
    "text": ("text file", "plain:parse"),
    "codeowners": ("CODEOWNERS file", "plain:parse_codeowners"),
    "csv": ("table", "delimited:parse"),
    "json": ("JSON file", "records:parse_json"),
    "yaml": ("YAML file", "records:parse_yaml"),
    "transcript": ("transcript", "transcripts:parse"),
}


def read(data: bytes, reading: Reading) -> Iterator[Block]:
    """Raises only `Unreadable`, whatever the bytes."""
    if reading.depth > limits.NESTED_FILES:
        raise over_limit(limits.NESTED_FILES, "levels of files inside files", "Upload the inner file by itself.")
    characters = 0
    try:
        for block in unclear.noted(tidy(_parse(data, reading)), reading):
            if (characters := characters + len(block.text)) > limits.TEXT_CHARACTERS:
                raise over_limit(limits.TEXT_CHARACTERS, "characters of text")
            yield block
    except Unreadable:
        raise
    except MemoryError:
        raise over_limit(limits.MEMORY_BYTES // limits.MB, "MB of memory for reading") from None
    except RecursionError:
        raise over_limit(limits.NESTED_VALUES, "levels of nesting", "Flatten it and upload it again.") from None
    except Exception as error:  # a library fed a broken file can raise anything
        raise damaged(FORMATS[reading.format][0] if reading.format else "file") from error
    if not (characters or reading.has_members):
        raise Unreadable("no_text", "This file holds no text that could be read. Check that it is the right file.")


def _parse(data: bytes, reading: Reading) -> Iterator[Block]:
    content: bytes | str = data
    reading.format = binary_format(data, reading.name) or ""
    if not reading.format:
        content = unfenced(decode(data, reading), reading.name)
        reading.format = text_format(content, reading.name)
    module, function = FORMATS[reading.format][1].split(":")
    return getattr(import_module(f"{__package__}.{module}"), function)(content, reading)
