"""Which format a file has. The content decides; the name only settles what the content leaves open."""

import io
import re
import zipfile
from pathlib import PurePosixPath

from ingestion.parsers import limits
from ingestion.parsers.delimited import looks_like_a_table
from ingestion.parsers.reading import Unreadable, damaged, over_limit, password_protected

_OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}", re.DOTALL)
_OTHER_ARCHIVE = re.compile(rb"\x1f\x8b\x08|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|.{257}ustar[\x00 ]", re.DOTALL)
_OFFICE_FOLDERS = {"word/": "docx", "xl/": "xlsx", "ppt/": "pptx"}
_OLD_OFFICE_STREAMS = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "__properties_version1.0": "msg"}
_OPENDOCUMENT = {b"opendocument.text": "odt", b"opendocument.spreadsheet": "ods", b"opendocument.presentation": "odp"}
_XML_PROLOGUE = r"(?:<\?xml[^>]*>\s*|<!DOCTYPE (?>[^>\[]*(?:\[[^\]]*\])?)>\s*|(?><!--.*?-->)\s*){0,5}"
_SVG = re.compile(_XML_PROLOGUE + r"<svg\b", re.S)
_OFFICE_XML = re.compile(_XML_PROLOGUE + r"(?:<\?mso-application|<office:document\b)", re.S)
_SLACK_MESSAGE = re.compile(r'"ts": ?"\d{10}\.\d{6}"')
# The dot takes a carriage return. Matching that apart as well would double the backtracking with every line.
_MAIL_HEADERS = re.compile(rb"(?:From \S+ .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*){2,}")
_MAIL_ONLY = re.compile(rb"^(?:mime-version|message-id|received|return-path|content-type):", re.I | re.M)
_ADDRESSING = {b"from", b"to", b"cc", b"bcc", b"reply-to", b"subject", b"date"}
_HTML = re.compile(r"(?:<\?xml[^>]*>\s*|(?><!--.*?-->)\s*){0,5}<(?:!doctype html|html|head|body|meta)\b", re.I | re.S)
_SUBRIP = re.compile(r"\d+ *\n\d+:\d\d:\d\d[,.]\d+ *-->")
_JSON = re.compile(r'\{\s*["}]|\[\s*(?:[{\[]\s*["{\[\]}\d-]|"[^"\n]*"\s*[,\]]|\])')
_MARKDOWN = re.compile(r"^#{1,6} \S|^```|^\|? *:?-{3,}:? *\||\]\([^)\s]{1,500}\)|\*\*\w", re.M)
_YAML_LINE = re.compile(r"\s*(?:- |#|---|[\w.\"'/-]+:(?: |$))")
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n\s*(.*)", re.S)
_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonc", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".html", ".htm"), "html"),
}
_PACKED_SUFFIXES = (".pdf", ".docx", ".xlsx", ".pptx", ".zip", ".png", ".jpg", ".jpeg")


def unsupported(what: str, remedy: str) -> Unreadable:
    return Unreadable("unsupported_format", f"{what} cannot be read. {remedy}")


def binary_format(data: bytes, name: str) -> str | None:
    """The format of a file whose parser takes bytes, or None for text."""
    head = data[:1024]
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(data)
    if re.match(rb"\s*(?:\xef\xbb\xbf)?%PDF-", head) or (b"%PDF-" in head and b"%%EOF" in data[-1024:]):
        return "pdf"
    if _IMAGE.match(head):
        return "image"
    if data.startswith(_OLE):
        return _old_office_format(data)
    if data.startswith(b"{\\rtf"):
        return "rtf"
    if _OTHER_ARCHIVE.match(head):
        raise unsupported("Archives other than ZIP", "Unpack it, or pack it as ZIP.")
    if _is_mail(data, name):
        return "email"
    return None


def not_text(name: str) -> Unreadable:
    if (suffix := _suffix(name)) in _PACKED_SUFFIXES:
        return damaged(f"{suffix[1:].upper()} file")
    return unsupported("This kind of file", "Export it as PDF, DOCX, XLSX, PPTX, HTML or text.")


def unfenced(text: str, name: str) -> str:
    """Data that was copied from a chat or a wiki, without the code fence around it. Line numbers stay."""
    is_data = _BY_SUFFIX.get(_suffix(name)) in ("csv", "json", "yaml")
    fenced = is_data and text.lstrip().startswith("```") and re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.S)
    return fenced[1] + fenced[2] if fenced else text


def text_format(text: str, name: str) -> str:
    head = text[:20_000].lstrip()
    named = _BY_SUFFIX.get(_suffix(name))
    if head.startswith("WEBVTT") or _SUBRIP.match(head):
        return "transcript"
    if _SVG.match(head) and named != "markdown" and text.rstrip().endswith(("</svg>", "/>")):
        return "svg"
    if _OFFICE_XML.match(head):
        raise unsupported("Office files saved as one XML file", "Save it as DOCX, XLSX, PPTX or PDF.")
    if head.startswith("[") and _SLACK_MESSAGE.search(head) and re.search(r'"type": ?"message"', head):
        return "slack"
    is_markdown_with_tags = named == "markdown" and not re.search(r"<(?:!doctype|html|body)\b", head[:1000], re.I)
    if _HTML.match(head) and not is_markdown_with_tags:
        return "html"
    if _JSON.match(head) and named != "yaml" and text.rstrip().endswith(("}", "]")):
        return "json"
    if "codeowners" in PurePosixPath(name).name.lower() and named is None:
        return "codeowners"
    marked_up = bool(_MARKDOWN.search(head))
    if named in ("yaml", "json") or (named == "html" and re.search(r"</\w+>|<(?:p|br)\b", head, re.I)):
        return named
    uncommented = re.sub(r"(?m)^#.*\n", "", head)  # exports often start with such lines
    if named == "csv" and (not marked_up or ("|--" not in head and looks_like_a_table(uncommented, least=2))):
        return "csv"
    if named != "markdown" and _looks_like_yaml(head):
        return "yaml"
    if not marked_up and looks_like_a_table(head, least=3):
        return "csv"
    return "markdown" if marked_up or named == "markdown" or _FRONT_MATTER.match(head) else "text"


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _is_mail(data: bytes, name: str) -> bool:
    headers = _MAIL_HEADERS.match(re.sub(rb"\r(?!\n)", b"\n", data[:100_000]).removeprefix(b"\xef\xbb\xbf"))
    if not headers or not re.search(rb"^(?:from|subject):", headers.group(), re.I | re.M):
        return False
    # A memo may start with "From:" too, and its other lines would be dropped as unknown headers.
    names = set(re.findall(rb"^([\w-]+):", headers.group().lower(), re.M))
    addressed = re.search(rb"^from:.*@", headers.group(), re.I | re.M) and names <= _ADDRESSING
    return bool(addressed or _MAIL_ONLY.search(headers.group()) or _suffix(name) == ".eml")


def _looks_like_yaml(head: str) -> bool:
    lines = [line for line in head.splitlines()[:200] if line.strip()]
    keyed = sum(bool(_YAML_LINE.match(line)) for line in lines)
    nested = any(re.match(r" +[\w-]+:(?: |$)", line) for line in lines)
    return nested and keyed >= 0.9 * len(lines)


def _old_office_format(data: bytes) -> str:
    import olefile  # few files need it

    if "EncryptedPackage".encode("utf-16-le") in data:
        raise password_protected()
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        for stream, name in _OLD_OFFICE_STREAMS.items():
            if container.exists(stream):
                return name
    raise unsupported("PPT and other old Office files", "Save it as PPTX, DOCX, XLSX or PDF.")


def _zip_format(data: bytes) -> str:
    try:
        entries = (archive := zipfile.ZipFile(io.BytesIO(data))).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise damaged("ZIP or Office file") from error
    # The sizes can be trusted: zipfile stops unpacking at the size that an entry declares.
    if sum(entry.file_size for entry in entries) > limits.UNPACKED_BYTES:
        raise over_limit(limits.UNPACKED_BYTES // limits.MB, "MB when unpacked")
    names = {entry.filename for entry in entries}
    if "[Content_Types].xml" in names:
        for folder, office_format in _OFFICE_FOLDERS.items():
            if any(name.startswith(folder) for name in names) and "xl/workbook.bin" not in names:
                return office_format
        raise unsupported("This kind of Office file", "Save it as DOCX, XLSX, PPTX or PDF.")
    declared = archive.read("mimetype")[:100] if "mimetype" in names else b""
    if found := next((name for mark, name in _OPENDOCUMENT.items() if mark in declared), None):
        return found
    if "mimetype" in names or any(name.startswith("Index/") and name.endswith(".iwa") for name in names):
        raise unsupported("EPUB, iWork and drawing files", "Save it as DOCX, XLSX, PPTX or PDF.")
    return "zip"
