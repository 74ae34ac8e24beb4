"""Whether the new name of a column, a sheet or a heading makes the values under it mean something else."""

import re

from knowledge import regions
from knowledge.language.numbers import in_digits

_WORD = re.compile(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])|\d++|[^\W\d_]++|[^\w\s()\[\].,:#'’-]")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*+)")
_DEFAULT_NAME = re.compile(r"(?:sheet|table|tab|column|col|field)[ _]?\d*+", re.I)
_CURRENCY = re.compile(r"eur|usd|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|brl|aed|sgd|euro|dollar|[$€£¥₹]")
# Words that narrow or turn round whatever they stand beside: negations, limits, units, periods and the like.
_QUALIFIER = re.compile(
    r"no|not|non|never|without|only|excl\w*|incl\w*|ex|inc|net|gross|vat|tax|total|average|avg|min\w*|max\w*|per"
    r"|old|new|former|previous|prior|next|last|first|original|draft|proposed|planned|estimated?|target|forecast|actual"
    r"|deprecated|archived?|obsolete|retired|expired|discount\w*|allowed|approved|banned|forbidden|prohibited|rejected"
    r"|wholesale|retail|buy|sell|from|to|start|end|before|after|primary|secondary|backup|internal|external"
    r"|thousand|million|billion|cent|k|m|bn|[kmgt]b|[kmc]?[gml]|lb|oz|ms|sec|second|hour|day|week|month|quarter|year"
    r"|hourly|daily|weekly|monthly|quarterly|yearly|annual|jan\w*|feb\w*|mar(?:ch)?|apr\w*|may|june?|july?|aug\w*"
    r"|sep\w*|oct\w*|nov\w*|dec(?:ember)?|\d+|\W"
)
_ROLES = {
    *("owner", "approver", "reviewer", "requester", "author", "manager", "assignee", "vendor", "customer"),
    *("sender", "recipient", "payer", "payee", "source", "destination"),
}
_SAYS_NOTHING = {"the", "of", "in", "data", "list", "sheet", "table", "catalog", "catalogue", "current", "unit"}
_SYNONYMS = {
    word: group[0]
    for group in (
        ("price", "pricing", "cost", "amount", "fee", "charge", "rate"),
        ("quantity", "qty", "count", "stock", "inventory"),
        ("id", "identifier", "sku", "code", "number", "num", "nr", "ref", "reference", "key"),
        ("name", "title", "item", "product", "article"),
        ("vendor", "supplier", "provider"),
        ("customer", "client"),
        ("phone", "telephone", "tel"),
    )
    for word in group
}


def alters_meaning(before: str, after: str, *, is_needed: bool) -> bool:
    """A change of unit, period, place, role or the like always does.

    Where the values need their label, as bare numbers do, so does any name that is not the old one with words
    added or left out: "Price" may become "Unit cost", but not "Weight".
    """
    if _DEFAULT_NAME.fullmatch(before):
        return False
    old, new = _words(before), _words(after)
    if old & _ROLES and new & _ROLES and old & _ROLES != new & _ROLES:
        return True
    old_qualifiers, new_qualifiers = _qualifiers(before), _qualifiers(after)
    if not any(map(_CURRENCY.fullmatch, old)):  # naming the currency for the first time contradicts nothing
        new_qualifiers = {word for word in new_qualifiers if not _CURRENCY.fullmatch(word)}
    return old_qualifiers != new_qualifiers or (is_needed and not (old <= new or new <= old))


def _words(label: str) -> set[str]:
    written = (word.lower() for word in _WORD.findall(in_digits(label)))
    singular = (word.removesuffix("s") if len(word) > 3 and not word.endswith("ss") else word for word in written)
    return {_SYNONYMS.get(word, word) for word in singular} - _SAYS_NOTHING


def _qualifiers(label: str) -> set[str]:
    found = {word for word in _words(label) if _QUALIFIER.fullmatch(word) or _CURRENCY.fullmatch(word)}
    bracketed = " ".join(_BRACKETED.findall(label))
    # The case of a short unit matters: mW and MW.
    units = {word for word in bracketed.split() if len(word) <= 3 and not _CURRENCY.fullmatch(word.lower())}
    return found | _words(bracketed) | units | set(regions.mentioned(label))
