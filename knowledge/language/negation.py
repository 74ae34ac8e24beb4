"""Words that deny what a sentence says."""

import re

# Patterns, for readers that look for more besides. Compile them with `re.I`.
DENIED_VERB = r"\b(?:not|never|cannot|no longer|neither|nor)\b|n['’]t"  # "we will not adopt it"
DENIAL = rf"{DENIED_VERB}|\b(?:no|none)\b"  # also "no data leaves the EU"

_DENIED_VERB, _DENIAL = re.compile(DENIED_VERB, re.I), re.compile(DENIAL, re.I)


def denies_a_verb(text: str) -> bool:
    return bool(_DENIED_VERB.search(text))


def denies(text: str) -> bool:
    return bool(_DENIAL.search(text))
