"""Identifiers. Only generated ids are ever indexed in the graph: arbitrary strings break its indexes."""

import hashlib
import secrets


def new_id() -> str:
    return secrets.token_hex(12)


def derived_id(*parts: object) -> str:
    """The same parts give the same id, so a step that is repeated after a crash writes nothing twice."""
    return hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=12).hexdigest()
