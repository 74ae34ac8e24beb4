"""Turning an answer into a message for someone who has never seen our documents."""

import re
from collections.abc import Iterable

from agents.exhibits import Exhibit
from agents.runs import Reply
from infra.text import shorten
from knowledge.language.sentences import sentence_spans
from tenants.scope import Scope

_MAX_SUBJECT = 80
_ARTICLE = re.compile(r"^(?:the|an?|our) ", re.I)


def without_labels(text: str, labels: Iterable[str]) -> str:
    for label in labels:
        text = text.replace(f" {label}", "").replace(label, "")
    return text


def content(research: Reply) -> str:
    """What the answer says, without where it was found or how sure it is. Its requester judges that."""
    quoted = [exhibit for exhibit in research.exhibits if exhibit.quotes]
    if quoted:
        return "\n\n".join(map(_plain, quoted))
    return without_labels(research.text, (citation.label for citation in research.citations))


def _plain(exhibit: Exhibit) -> str:
    if exhibit.columns:
        rows = (zip(exhibit.columns, row, strict=True) for row in exhibit.rows)
        return "\n\n".join("\n".join(f"{name}: {cell}" for name, cell in row if cell) for row in rows)
    said = [f"{quote.before}{quote.marked}{quote.after}" for quote in exhibit.quotes]
    return "\n".join([exhibit.lead, *(f"- {item}" for item in said)]) if exhibit.lead else " ".join(said)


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
