"""Building blocks for regular expressions whose work must grow no faster than the text."""


def in_order(*parts: str) -> str:
    """Return a pattern for a text that has each part after the one before, with anything between them.

    `a.*b` means the same, but reads the rest of the text again from every `a`. This tries only the first.
    """
    return r"\A" + "".join(rf"(?>(?s:.*?)(?:{part}))" for part in parts)
