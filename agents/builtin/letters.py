"""Turning an answer into a message for someone who has never seen our documents."""

import re
from collections.abc import Iterable

from agents.exhibits import Exhibit
from agents.runs import Reply
from infra.text import shorten
from knowledge.language.sentences import sentence_spans
from tenants.scope import Scope

_MAX_SUBJECT = 80
_ROUTE = " → "  # in the lines that show a path through the graph
_ARTICLE = re.compile(r"^(?:the|an?|our) ", re.I)


def without_labels(text: str, labels: Iterable[str]) -> str:
    for label in labels:
        text = text.replace(f" {label}", "").replace(label, "")
    return text


def content(research: Reply) -> str:
    """What the answer says, without where or how it was found. Empty if that leaves nothing fit to send."""
    if quoted := [exhibit for exhibit in research.exhibits if exhibit.quotes]:
        # A record that is merely the closest thing found reads as nonsense. A sentence can at least be judged.
        return _sentences(quoted[0]) or ("" if research.is_loose else _listed(quoted[0]))
    if research.is_loose or not research.citations:
        return ""
    text, paths = research.text, {citation.path for citation in research.citations}
    for aside in research.asides:
        text = text.replace(aside, "")
    for table in research.exhibits:
        text = text.replace(table.text, _listed(table))
    lines = without_labels(text, (citation.label for citation in research.citations)).splitlines()
    return "\n".join(line for line in lines if _ROUTE not in line and not any(path in line for path in paths)).strip()


def _said(exhibit: Exhibit) -> list[str]:
    return [f"{quote.before}{quote.marked}{quote.after}" for quote in exhibit.quotes]


def _sentences(exhibit: Exhibit) -> str:
    is_prose = not (exhibit.columns or exhibit.lead)
    return " ".join(
        text for text in _said(exhibit) if is_prose and "\n" not in text and text.rstrip('”")').endswith((".", "!"))
    )


def _listed(exhibit: Exhibit) -> str:
    rows = (zip(exhibit.columns, row, strict=True) for row in exhibit.rows)
    items = [", ".join(f"{name}: {cell}" for name, cell in row if cell) for row in rows] or _said(exhibit)
    more = [f"And {exhibit.more_rows:,} more."] * bool(exhibit.more_rows)
    return "\n".join([exhibit.lead, *(f"- {' '.join(item.split())}" for item in items), *more]).strip()


def title(topic: str | None, text: str) -> str:
    """The topic as a heading, or else the text's first sentence."""
    line = _ARTICLE.sub("", topic).splitlines()[0] if topic else text.strip().splitlines()[0]
    start, end = next(iter(sentence_spans(line)), (0, len(line)))
    return shorten(_capitalised(line[start:end].rstrip("?.! ")), _MAX_SUBJECT)


def mail(scope: Scope, topic: str | None, text: str) -> dict[str, str]:
    """The subject and the body."""
    text, organization = _capitalised(text.strip()), scope.organization.name
    about = f"I am writing about {topic.rstrip('?.! ')}." if topic else ""
    signature = "\n".join(filter(None, ["Kind regards,", scope.person.user.name, organization]))
    body = "\n\n".join(filter(None, ["Hello,", about, text + "." * (not topic and text[-1].isalnum()), signature]))
    return {"subject": f"{organization}: {title(topic, text)}", "body": body}


def _capitalised(text: str) -> str:
    """A name such as pay-api or iPhone stays as it is."""
    first = text.partition(" ")[0].rstrip(",")
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
