"""What a web page says, apart from its banners and clocks, and whether it is the page at all."""

import hashlib
import re
from dataclasses import dataclass
from urllib.parse import urldefrag, urljoin

import lxml.html

from ingestion.parsers import html
from ingestion.parsers.reading import Reading
from ingestion.parsers.registry import read
from knowledge.diff.stamps import is_stamp

_BANNER = re.compile(
    r"(?:^|[ _-])(?:cookies?|consent|banner|announcement|promo|toast|popup|newsletter)(?:[ _-]|$)", re.I
)
_LONGEST_BANNER = 600  # characters
_CLOCK = re.compile(
    r"\b(?:generated|rendered|served|built|retrieved|checked|synced|refreshed|loaded|(?:server|current|local) time"
    r"|as of|request id|visitors?|views)\b|\d\d:\d\d:\d\d| ago\b",
    re.I,
)
_NOT_THE_PAGE = re.compile(
    r"just a moment|checking your browser|(?:verify|confirm) (?:that )?you are (?:a )?(?:human|not a)|captcha"
    r"|access denied|attention required|enable javascript|unusual traffic|page not found|\b(?:403|404|50[023]) "
    r"|(?:under|for|scheduled) maintenance|(?:service|temporarily) unavailable|something went wrong|be right back",
    re.I,
)
_SHORT_PAGE = 700  # characters


@dataclass(frozen=True)
class WebPage:
    content: bytes
    mark: str  # changes only with what it says
    length: int
    links: list[str]
    is_an_obstacle: bool  # a challenge, a sign-in or an error, whatever its status


def of(text: str, url: str) -> WebPage:
    root = lxml.html.document_fromstring(text.encode() or b"<p>", lxml.html.HTMLParser(encoding="utf-8"))
    base = urljoin(url, next(iter(root.xpath("//base/@href")), ""))
    links = [urldefrag(urljoin(base, target.strip())).url for target in root.xpath("//a/@href") if "[" not in target]
    for element in root.xpath("//body//*[@class or @id or @role]"):
        names = f"{element.get('class', '')} {element.get('id', '')}"
        is_named = _BANNER.search(names) or element.get("role") in ("dialog", "alertdialog")
        if is_named and len(element.text_content()) < _LONGEST_BANNER and not element.xpath(".//h1 | .//table"):
            element.drop_tree()
    content = lxml.html.tostring(root, encoding="unicode", doctype="<!doctype html>")
    said = " ".join(line for block in html.parse(content, Reading(url, read)) if not _is_a_clock(line := block.text))
    has_sign_in = bool(root.xpath("//input[@type='password']"))
    is_an_obstacle = len(said) < _SHORT_PAGE and (has_sign_in or not said or bool(_NOT_THE_PAGE.search(f"{said} ")))
    return WebPage(content.encode(), hashlib.sha256(said.encode()).hexdigest(), len(said), links, is_an_obstacle)


def _is_a_clock(line: str) -> bool:
    """A line that only says when the page was made. One that says when something takes effect is not."""
    is_bare = len(line) < 80 and len(re.findall(r"[^\W\d_]{3,}", line)) <= 6 and any(map(str.isdigit, line))
    return is_stamp(line.rstrip("."), is_at_top=False) or (is_bare and " | " not in line and bool(_CLOCK.search(line)))
