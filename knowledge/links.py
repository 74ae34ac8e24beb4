"""Where in the workspace a citation can be read."""

from urllib.parse import urlencode

from django.urls import reverse

from knowledge.evidence import Citation


def page_of(citation: Citation) -> str:
    """Empty for a fact that a person added, and for a version that was never stored: neither has a text to open."""
    is_from_a_person = (citation.area or "").startswith(("added by", "approved by", "verified by"))
    if is_from_a_person or not (citation.document_id and citation.version):
        return ""
    query = urlencode({name: getattr(citation, name) for name in ("version", "start", "end")})
    return f"{reverse('document', args=[citation.document_id])}?{query}#quote"
