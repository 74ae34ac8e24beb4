"""What a column's header, or a field's label, means."""

import re
from functools import lru_cache
from typing import NamedTuple

from knowledge.search.terms import fold
from knowledge.statements import TIER_SEPARATOR

# The first pattern that matches the whole header wins. `(s)` marks where a plural makes the column a list.
_ROLES = [
    (role, re.compile(pattern.replace("(s)", "(s?)")))
    for role, pattern in [
        ("alias", r"alias(?:es)?|aka|also known as|abbreviation|short name|acronym"),
        ("email", r"(?:work |contact )?e ?mail(?: address)?"),
        ("id", r"(?:employee |staff |user )?(?:id|number|no)|key|ref(?:erence)?"),
        (
            "allowed",
            r"(?:allowed|permitted|approved|authori[sz]ed) (?:\w+ )?(?:region|location|countr)\w*"
            r"|(?:data )?residency(?: \w+)?",
        ),
        ("located", r"headquarters|hq|(?:corporate|office|registered) (?:location|address|office)|based in"),
        (
            "region",
            r"(?:(?:data|processing|hosting|storage) )*(?:region|location|countr(?:y|ie)|jurisdiction)s?"
            r"(?: of (?:\w+ )?(?:processing|storage|data))?|(?:processes|processed|hosted|stored) (?:data )?in",
        ),
        (
            "lead",
            r"(?:team|tech|technical|engineering|squad) (?:lead|leader|manager)"
            r"|(?:is )?lead(?:er)?|led by|head(?: of team)?",
        ),
        ("account_manager", r"account (?:manager|owner|executive)"),
        ("source", r"source"),
        ("target", r"target"),
        ("relation", r"relation(?:ship)?(?: type)?|predicate"),
        ("manager", r"(?:line )?manager|reports to"),
        (
            "owner",
            r"(?:(?:service|system|product|technical|business|code|team|document|page|policy) )?"
            r"(?:owner|maintainer)s?"
            r"(?: (?:team|slack|group|channel))?|(?:owned|maintained|managed|run) by"
            r"|(?:owning|responsible|owner) (?:team|squad|group)"
            r"|responsible|accountable",
        ),
        (
            "owns",
            r"owns|maintains|(?:owned|maintained) (?:service|system)s?|(?:service|system)s? owned"
            r"|responsible for",
        ),
        ("used_by", r"(?:used|called|consumed|required) by|consumers?|dependents?|dependants?|callers?"),
        (
            "depends",
            r"depends? (?:up)?on|(?:(?:upstream|service|external|direct) )?dependenc(?:y|ies)"
            r"|upstreams?(?: services?)?|requires|needs|uses"
            r"|calls|relies on|(?:powered|backed) by|built on|runs on|(?:production )?hosted on"
            r"|(?:underlying|backing|backend|supporting) (?:service|system)s?",
        ),
        ("part_of", r"part of|parent(?: system| team)?"),
        ("reviewer", r"(?:code |required )?reviewers?|reviewed by"),
        ("approver", r"approvers?|(?:approved|decided|signed off|accepted) by|deciders?|decision makers?|sign ?off"),
        ("author", r"authors?|(?:proposed|written|raised) by|proposer"),
        ("assignee", r"assignees?|assigned(?: to)?"),
        (
            "touches",
            r"touches|affects|scope|applies to|governs|(?:affected|impacted) (?:service|system|component)s?"
            r"|(?:service|system|component)s? (?:affected|touched|impacted)",
        ),
        ("superseded_by", r"(?:super[sc]eded|replaced) by"),
        ("supersedes", r"super[sc]edes|replaces"),
        ("members", r"(?:team )?members|people"),
        ("attendees", r"attendees|participants|present|(?:in )?attendance|attending|attended by"),
        ("job", r"(?:job )?(?:role|position)|job title|job"),
        ("title", r"title|summary"),
        ("status", r"(?:(?:subscription|contract|order|account|deal|service) )?(?:status|state|stage|lifecycle)"),
        ("date", r"(?:decision |approval |meeting )?date|(?:decided|approved) on"),
        ("effective", r"effective(?: date| from| on)?"),
        ("reason", r"reason|rationale|why|justification"),
        ("notice", r"(?:sub ?processor )?notice(?: period)?(?: days)?"),
        ("type", r"type|kind"),
        ("customer", r"(?:customer|client|account)(s)(?: name)?"),
        ("product", r"(?:product|subscription)(s)(?: name| used| in use| purchased| licensed| subscribed)?"),
        (
            "vendor",
            r"(?:name of )?(?:vendor|supplier|sub ?processor|(?:cloud |service |third party )?provider"
            r"|third party)(s)(?: name)?",
        ),
        (
            "service",
            r"(?:(?:micro ?)?service|app|application|component|repo|repository|repositorie|api)(s)"
            r"(?: name| id)?",
        ),
        ("system", r"(?:system|database|datastore|asset)(s)(?: name)?"),
        ("team", r"(?:team|squad|department|dept|group)(s)(?: name)?"),
        ("person", r"(?:person|employee|staff member|member|engineer|developer|full name)(s)(?: name)?"),
        ("work_item", r"(?:work item|work|task|ticket|issue|assignment|project|epic)(s)(?: name| title| id| key)?"),
        ("decision", r"(?:decision|adr|rfc)(s)(?: id| title)?"),
        ("contract", r"(?:contract|agreement)(s)(?: name| id)?"),
        ("given_name", r"(?:first|given) ?name|forename"),
        ("family_name", r"(?:last|family) ?name|surname"),
        ("name", r"name|(?:company|entity|legal)(?: name)?|display name"),
    ]
]

# Words that narrow a header and leave its meaning. "Former" and "proposed" do not, so such columns are passed over.
_QUALIFIER = re.compile(
    r"(?:primary|secondary|backup|main|current|default|tech|technical|engineering|hard|soft|critical|key|runtime"
    r"|subscribed|licensed|active|purchased|contracted|enabled|external|third party"
    r"|internal|entity|assigned|downstream(?= (?:consumer|caller|depend[ae]nt))) "
)
_NOT_NOW = re.compile(
    r"\b(?:former|previous|old|past|before|proposed|planned|future|target|new|after|not?|excluded)\b", re.I
)


class Meaning(NamedTuple):
    role: str
    is_plural: bool = False


@lru_cache(maxsize=4096)
def meaning(header: str) -> Meaning | None:
    """`dependsOn`, `Depends on:` and `spec.depends_on` are one header."""
    path = re.split(r"\.(?=\w)", fold(header))
    while len(path) > 1 and path[0] in ("spec", "metadata", "fields", "properties", "attributes"):
        path.pop(0)
    if len(path) == 2 and path[0] in ("subscriptions", "licenses", "licences") and path[1] == "product":
        path = ["products"]
    if len(path) == 2 and path[1] in ("name", "login", "displayName"):
        path.pop()
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(s\)|/s\b", "s", " ".join(path)))
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"\([^()]*\)", "", spaced).lower()))
    for role, pattern in _ROLES:
        if found := pattern.fullmatch(words):
            return Meaning(role, bool(found.groups() and found.group(1)))
    band, _, below = header.rpartition(TIER_SEPARATOR)
    if band and not _NOT_NOW.search(band):
        return meaning(below)
    return meaning(words[qualifier.end() :]) if (qualifier := _QUALIFIER.match(words)) else None
