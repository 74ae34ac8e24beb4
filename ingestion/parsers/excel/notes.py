"""What a workbook keeps beside a sheet's cells: comments, text boxes and the targets of links."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any

import lxml.etree

from ingestion.blocks import Block
from knowledge.locations import Location
from knowledge.statements import Kind

_THREAD_NOTICE = "[Threaded comment]"


def notes(package: zipfile.ZipFile, path: str, sheet: str) -> Iterator[Block]:
    for part in _related(package, path, "comments"):
        for comment in part.iter("{*}comment"):
            text = _text(comment)
            if text.startswith(_THREAD_NOTICE):  # Excel puts advice for its older versions first
                text = text.partition("Comment:")[2] or text
            yield Block(Kind.PARAGRAPH, text, Location(sheet=sheet, cell=comment.get("ref"), area="comment"))
    for part in _related(package, path, "drawing"):
        for paragraph in part.iter("{*}p"):
            yield Block(Kind.PARAGRAPH, _text(paragraph), Location(sheet=sheet, area="text box"))


def link_targets(package: zipfile.ZipFile, path: str) -> dict[str, str]:
    return {relation.get("Id"): relation.get("Target", "") for relation in _relations(package, path, "hyperlink")}


def _text(element: Any) -> str:
    return "".join(piece.text or " " for piece in element.iter("{*}t", "{*}br"))


def _related(package: zipfile.ZipFile, path: str, kind: str) -> Iterator[Any]:
    for relation in _relations(package, path, kind):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), relation.get("Target", "")))
        yield from _part(package, target.lstrip("/"))


def _relations(package: zipfile.ZipFile, path: str, kind: str) -> Iterator[Any]:
    folder, name = posixpath.split(path)
    for relations in _part(package, f"{folder}/_rels/{name}.rels"):
        yield from (relation for relation in relations if relation.get("Type", "").endswith(f"/{kind}"))


def _part(package: zipfile.ZipFile, path: str) -> Iterator[Any]:
    if path in package.NameToInfo:
        yield lxml.etree.fromstring(package.read(path), lxml.etree.XMLParser(resolve_entities=False))
