"""Whether an outside tool is known to be a read. In doubt it is not, and waits for a person."""

from collections.abc import Collection

_READING = {"GET", "LIST", "FETCH", "FIND", "SEARCH", "RETRIEVE", "LOOKUP", "QUERY", "DOWNLOAD", "COMPARE"}
# Words that are seldom anything but a second verb. Others, such as COMMENT, RUN and LABEL, name what is read.
_WRITING = frozenset(
    """AND OR THEN CREATE ADD INSERT APPEND UPDATE UPSERT PATCH PUT MODIFY EDIT REPLACE RENAME SET DELETE REMOVE CLEAR
    PURGE TRASH MOVE COPY MERGE EXECUTE MARK WRITE SAVE WATCH SUBSCRIBE CANCEL REVOKE RESET MUTATE MUTATION GRAPH
    GRAPHQL SQL""".split()  # noqa: SIM905
)
_WRITE_HINTS = {"createHint", "updateHint", "destructiveHint"}
_KNOWN_READS = {"GITHUB_SEARCH_ISSUES_AND_PULL_REQUESTS"}  # whose names alone would hold them


def is_read(slug: str, tags: Collection[str] = ()) -> bool:
    """Judge a tool by the verb in its name. Catalogue hints only count against it, as some writes carry none."""
    if slug.upper() in _KNOWN_READS and not _WRITE_HINTS & set(tags):
        return True
    toolkit, *words = slug.upper().split("_")
    if not words or toolkit == "COMPOSIO" or _WRITE_HINTS & set(tags) or _WRITING & set(words):
        return False
    # Google names methods after their resource: EVENTS_LIST, VALUES_GET.
    is_method = len(words) == 2 and words[0].endswith("S") and words[1] in ("GET", "LIST")
    return words[0] in _READING or is_method
