"""Facts from sentences: a name, a wording from the vocabulary, and another name.

Only what holds now counts. Wordings are in the present tense, a subject must stand right before its verb,
and denied, conditional and planned statements are passed over.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import takewhile

from ingestion.extraction import values
from ingestion.extraction.page import Entry, Page
from ingestion.extraction.phrases import Phrase, Sentence, titled_name
from ingestion.extraction.references import decision_references
from knowledge import regions
from knowledge.claims import Name, Quote, Standing
from knowledge.language.numbers import in_digits
from knowledge.names import name_key
from knowledge.statements import Kind, Statement
from knowledge.vocabulary import PREDICATES, Family, Predicate, kind_called

_NOT_NOW = r"former|previous|original|initial|rare|ideal|potential|possib|probab|eventual|historical"
_ADVERBS = rf"(?:(?:also|now|still|then|in turn|all|both|itself|(?!{_NOT_NOW})[a-z]+ly|\([^()]*+\)) ){{0,5}}"
_MAX_PLACES = 200
_USUAL_KIND = {Family.THING: "service", Family.PARTY: "team"}


@dataclass(frozen=True)
class _Wording:
    predicate: Predicate
    verb: re.Pattern[str]
    pattern: re.Pattern[str]
    is_reversed: bool  # the sentence starts with the fact's object
    takes_be: bool


def _wordings() -> Iterator[_Wording]:
    for predicate in PREDICATES.values():
        be = r"(?:is|are|was|were|has been|have been)" if predicate.is_event else r"(?:is|are)"
        role = predicate.nouns and rf"(?:the|an?|our) (?:\w+ )?(?:{predicate.nouns}) (?:of|for)"
        states, passives = [predicate.states], [predicate.passives]
        (passives if predicate.noun_is_object else states).append(role)
        for wording, is_reversed, takes_be in (
            (predicate.verbs.replace("~", "s?"), False, False),
            ("|".join(filter(None, states)), False, True),
            ("|".join(filter(None, passives)), True, True),
        ):
            if wording:
                lead = rf"(?P<be>{be} )?{_ADVERBS}(?:\w+ed and )?" if takes_be else _ADVERBS
                pattern = re.compile(rf"(?<![\w-]){lead}(?P<verb>{wording})(?![\w-])")
                yield _Wording(predicate, re.compile(wording), pattern, is_reversed, takes_be)


_WORDINGS = list(_wordings())
_ANY_VERB = re.compile(rf"(?<![\w-])(?=\w)(?=(?:{'|'.join(one.verb.pattern for one in _WORDINGS)})(?![\w-]))")
# Most sentences have no wording, and one pass over their words finds that out.
_CUES = re.compile(
    r"\b(?:depend|rel[iy]|us(?:e|ing)|utili|call|invok|quer|consum|requir|need|run|talk|connect|subscrib|listen"
    r"|integrat|communicat|interact|authenticat|request|send|writ|forward|pass|publish|push|rout|delegat|upload|read"
    r"|fetch|get|pull|load|retriev|receiv|stor|keep|persist|cach|host|deploy|built|backed|power|part of|component of"
    r"|own|maintain|look|operat|responsible|accountable|via|handled|provided|updates|in charge|lead|led by|head|manag"
    r"|work|member|report|process|located|based|govern|appl[iy]|super[sc]ed|replac|approv|signed|ratif|propos|reviewer"
    r"|team|licensed|purchased|customer of)"
)
_UNREAL = re.compile(
    r"\b(?:if|unless|suppose|imagine|assuming|whether|would|hypothetical\w*|in (?:the )?future"
    r"|next (?:year|quarter|month)|one day|someday"
    r"|(?:plan|intend|want|hope|propos|consider|suggest|expect|aim)\w* (?:is |was )?(?:to|that|for)"
    r"|proposal|ensure|make sure"
    r"|(?:not true|not the case|false|myth|claims?|rumou?rs?|assum\w+|thinks?|believes?|doubts?) that"
    r"|for example|e\.g)\b|\?"
    # An opening that sets the scene in a time or a design that is not the present one.
    r"|^(?:once|after)\b[^,]*\b(?:migrat\w+|launch(?:ed|es)?|cut-?over|rollout),"
    r"|^(?:in|under|with) (?:the|this|our) (?:proposed|planned|future|target|old|previous)\b",
    re.I,
)
# "If the page is not cached, A calls B" tells what A does today. "If we migrate, A calls B" does not.
_ROUTINE_CONDITION = re.compile(
    r"^If (?!.*\b(?:we|were|was|had|approved|accepted|adopted|chosen|ever|proposal|plan)\b)"
    r"(?>[^,]*?\b(?:does not|is not|fails|cannot)\b)[^,]*, "
)
# With no agent, a sentence on a page about one system tells what that system does: "Files are stored in S3."
_AGENTLESS = re.compile(
    rf"\b(?:is|are) {_ADVERBS}(?:(?:stored|kept|persisted|cached|queued|indexed) (?:in|within)"
    r"|(?!managed|configured|created|deployed|done|accessed|set|run|built|defined|released|tested|used)"
    r"\w+(?:ed|ent) (?:via|using)"
    r"|(?:handled|provided) by) "
)
_TASK_TITLE = re.compile(r"^(?:Manage|Use|Add|Create|Set|Run|Deploy|Update|Configure|\w+ing) |^[A-Z][a-z]+[^su]s$")
_RETIRED = re.compile(r"\b(?:is|was|has been) (?:now )?(retired|decommissioned|deprecated|discontinued)\b")
_MEANS = re.compile(r"\((?:via|using) ")
_NO_LONGER = re.compile(
    r"\b(?:previously|formerly|originally|historically|in the past|until|used to|no longer"
    r"|neither|nor|none of|never)\b",
    re.I,
)
_UNREAL_SECTION = re.compile(
    r"alternativ|options?\b|propos|future|roadmap|rejected|histor|previous|planned|ideas?\b|non-goals"
    r"|out of scope|example|pros and cons",
    re.I,
)
_ITSELF = re.compile(r"(?:it|th(?:is|e) (?:service|app|application|system|api|component|product|team|tool))$", re.I)
_INITIALS = re.compile(r"\((?:the |or )?[\"“]?([A-Z][A-Z\d]{1,7})[\"”]?\)")
_ABBREVIATION = re.compile(rf"(?<![\w-])((?:[\w-]++ ){{1,6}}){_INITIALS.pattern}")
_ALSO_KNOWN = re.compile(r",? \(?(?:also known as|also called|a\.?k\.?a\.?|abbreviated(?: as| to)?) ", re.I)
_LISTING_HEADING = re.compile(
    r"(?:(?:upstream|external|runtime|service) )?dependencies|depends on|(used by|consumers|dependents)", re.I
)
_LIST_LEAD = re.compile(r" ?(?:on )?(?:(?:the following|these|\d+|several)\b[\w -]*)?:$")


def _wordings_in(text: str) -> list[_Wording]:
    """Those whose verb occurs, which is far quicker to tell than whether the whole wording does."""
    starts = [found.start() for found in _ANY_VERB.finditer(text)]
    return [one for one in _WORDINGS if any(one.verb.match(text, at) for at in starts)] if starts else []


def _parsed(entry: Entry, statement: Statement) -> Sentence:
    return Sentence(statement.text, entry.links_near(statement))


def read(page: Page) -> None:
    if page.is_current:
        _Reader(page).read()


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page

    def read(self) -> None:
        for at, entry in enumerate(self._page.entries):
            if entry.block.kind not in (Kind.HEADING, Kind.ROW):
                self._page.unless_barren(entry, partial(self._entry, entry, at))
        for entry in self._page.of_kind(Kind.PARAGRAPH, Kind.ITEM, Kind.FIELD):
            for statement in entry.statements:
                self._other_names(entry, statement)

    def _entry(self, entry: Entry, at: int) -> None:
        if any(map(_UNREAL_SECTION.search, entry.headings[1:] or entry.headings)):
            return
        self._listed_under_heading(entry)
        previous = None
        for statement in entry.statements:
            if _CUES.search(statement.text) and not _UNREAL.search(_ROUTINE_CONDITION.sub("", statement.text)):
                leads_in = statement is entry.statements[-1] and statement.text.endswith(":")
                following = self._page.entries[at + 1 : at + 50] if leads_in else []
                items = takewhile(lambda one: one.block.kind in (Kind.ITEM, Kind.FIELD), following)
                self._sentence(entry, statement, previous, list(items))
                self._means(entry, statement)
            self._retirement(entry, statement)
            previous = statement

    def _sentence(self, entry: Entry, statement: Statement, previous: Statement | None, items: list[Entry]) -> None:
        sentence, quote = None, self._page.quote(statement)
        for wording in _wordings_in(statement.text):
            for found in wording.pattern.finditer(statement.text):
                condition = _ROUTINE_CONDITION.match(statement.text)
                clause = re.split(r";|\bbut\b|\bnow\b", statement.text[: found.end("verb")])[-1]
                if (condition and found.start() < condition.end()) or _NO_LONGER.search(clause):
                    continue
                sentence = sentence or _parsed(entry, statement)
                predicate = wording.predicate
                before, after = predicate.subject, predicate.object
                if wording.is_reversed:
                    before, after = after, before
                if not (seconds := self._objects(sentence, found, after, quote, items)):
                    continue
                for first in self._subjects(entry, sentence, found, wording, before, previous):
                    for second, where in seconds:
                        subject, object = (second, first) if wording.is_reversed else (first, second)
                        if pair := _fitted(predicate, subject, object):
                            self._page.claim(pair[0], predicate.name, pair[1], where, "prose")

    def _retirement(self, entry: Entry, statement: Statement) -> None:
        if (found := _RETIRED.search(statement.text)) and not _UNREAL.search(statement.text):
            for phrase in _parsed(entry, statement).phrases_before(found.start()):
                if phrase.is_certain and (name := self._name(phrase, Family.THING)):
                    self._page.detail(name, "status", found[1], self._page.quote(statement))

    def _means(self, entry: Entry, statement: Statement) -> None:
        """What something is done with, where the doer is the sentence's opening name or the page's topic."""
        text, sentence = statement.text, None
        for found in () if _NO_LONGER.search(text) else [*_AGENTLESS.finditer(text), *_MEANS.finditer(text)]:
            sentence = sentence or _parsed(entry, statement)
            label = re.match(r"(.{1,40}?)(?::| is (?:an?|the)) ", text)
            named = sentence.phrases_before(label.end(1)) if label else sentence.phrases_before(found.start())
            subjects = [name for one in named if one.is_certain and (name := self._name(one, Family.THING))]
            is_denial_or_advice = re.search(r"\b(?:not|no|you|your)\b", text[: found.start()], re.I)
            if not subjects and found.re is _AGENTLESS and not is_denial_or_advice:
                topic = self._topic(entry, is_meant=False)
                subjects = [topic] if topic and topic.family == Family.THING else []
            for phrase in sentence.phrases_after(found.end()):
                if phrase.is_certain and (object := self._name(phrase, Family.THING)):
                    for subject in subjects:
                        self._page.claim(subject, "DEPENDS_ON", object, self._page.quote(statement), "prose")

    def _objects(
        self, sentence: Sentence, found: re.Match[str], family: Family, quote: Quote, items: list[Entry]
    ) -> list[tuple[Name, Quote]]:
        rest = sentence.text[found.end() :]
        if items and _LIST_LEAD.fullmatch(in_digits(rest)):
            listed = [
                (item, item.statements[0])
                for item in items
                if item.statements
                and not _NO_LONGER.search(item.block.text)
                and not re.search(r"planned|proposed|\bsoon\b", item.block.text)
            ]
            return [
                (name, self._page.quote(s))
                for item, s in listed
                for name in self._names(_parsed(item, s), 0, family, is_item=True)
            ]
        return [(name, quote) for name in self._names(sentence, found.end(), family)]

    def _names(self, sentence: Sentence, offset: int, family: Family, *, is_item: bool = False) -> list[Name]:
        rest = re.split(
            r"[;]|,? (?:but|not|never|except|rather than|instead of|which|where|while)\b", sentence.text[offset:]
        )[0]
        if re.match(r"\s*(?:neither|no|none)\b", rest):
            return []
        if family == Family.REGION:
            mentioned = regions.mentioned(rest) if regions.mentioned(rest[:50]) else []
            return [Name.of("region", name, Standing.LISTED) for name in mentioned]
        if family == Family.DECISION:
            return decision_references(self._page, rest[:40], sentence.links)
        phrases = sentence.phrases_after(offset)[: 1 if is_item else None]
        return [
            name for phrase in phrases if (name := self._name(phrase, family, trusted=is_item and phrase.is_opening))
        ]

    def _name(self, phrase: Phrase, family: Family, *, trusted: bool = False) -> Name | None:
        is_other_kind = phrase.kind is not None and (phrase.kind == "team") != (family == Family.PARTY)
        if family not in _USUAL_KIND or is_other_kind:
            return None
        return phrase.name(_USUAL_KIND[family], trusted=trusted)

    def _subjects(
        self,
        entry: Entry,
        sentence: Sentence,
        found: re.Match[str],
        wording: _Wording,
        family: Family,
        previous: Statement | None,
    ) -> list[Name]:
        before = sentence.text[: found.start()].rstrip()
        if family == Family.DECISION:
            return decision_references(self._page, before[-30:], sentence.links)[-1:]
        last_word = re.search(r"(?:^|[Tt]he )(\w+)$", before)
        if last_word and (party := self._page.defined.get(last_word.group(1).lower())):
            return [party] if family == Family.THING else []
        if before == "We" and wording.predicate.name == "OWNS":  # on a team's own page
            return [team] if (team := self._page.subject) and team.kind == "team" else []
        if wording.takes_be and not found.group("be"):
            phrases = self._described(sentence, before)
        elif relative := re.search(r",? \(?(?:which|that|who)$", before):
            named = sentence.phrase_ending(sentence.index(relative.start()) - 1)
            # In "A, a fork of B, which calls C", the one that calls may well be A.
            is_nearest = named and (named.kind == "team" or sentence.word(named.first - 1) not in ("by", "of"))
            if named and named.is_certain and is_nearest:
                phrases = [named]
            else:
                phrases = self._described(sentence, before[: relative.start()])
        elif re.search(r"\band$", before):  # "A stores x and calls B"
            is_plain = not re.search(r"\b(?:not|to|will|can|may|should|which|that)\b|n['’]t", before)
            phrases = self._opening(sentence) if is_plain else []
        elif (itself := _ITSELF.search(before)) and sentence.starts_clause(sentence.index(itself.start())):
            return self._itself(entry, sentence, before, previous, family)
        else:
            phrases = sentence.phrases_before(len(re.sub(r", [^,]+,$", "", before)))
            # After one name a verb ends in s. Otherwise it is an order or a noun: "In Argo, use...", "Redis queries".
            is_singular = (
                wording.takes_be or wording.predicate.is_event or re.match(r"(?:may|can) |\w+s\b", found.group("verb"))
            )
            if len(phrases) == 1 and not is_singular and phrases[0].kind != "team":
                return []
            if found.groupdict().get("be") in ("are ", "were ") and len(phrases) == 1 and phrases[0].is_opening:
                return []
        return [name for phrase in phrases if (name := self._name(phrase, family, trusted=self._is_proper(phrase)))]

    def _opening(self, sentence: Sentence) -> list[Phrase]:
        """The name that a sentence starts with, if a verb follows it."""
        for token in sentence.tokens[1:8]:
            word = token.text
            if word.islower() and re.fullmatch(r"is|are|\w+[^s]s", word) and word not in ("its", "this", "as"):
                phrases = sentence.phrases_before(token.start)
                return phrases if phrases and phrases[0].first == 0 else []
        return []

    def _described(self, sentence: Sentence, before: str) -> list[Phrase]:
        """The subject of "A is a Rails application hosted on B", or of "A, owned by B, ..."."""
        if described := re.match(r"(.+?)(?: is|:) (?:[Aa]n?|[Tt]he|[Oo]ur) (?:[\w.-]+ ){0,6}[\w-]+,?$", before):
            is_one_thing = not re.search(r" (?:of|for|to|in|with|that|which) ", before[described.end(1) :])
            return sentence.phrases_before(described.end(1)) if is_one_thing else []
        return sentence.phrases_before(len(before) - 1) if before.endswith(",") else []

    def _itself(
        self, entry: Entry, sentence: Sentence, before: str, previous: Statement | None, family: Family
    ) -> list[Name]:
        """What "it" or "this service" stands for: the last sentence's subject, or else what the section is about."""
        if re.search(r"\bit$", before, re.I) and (previous or len(before) > 2):
            earlier = _parsed(entry, previous) if previous and len(before) <= 2 else sentence
            phrases = self._opening(earlier)
            if phrases or not (previous and re.match(r"(?:It|This) ", previous.text)):
                name = self._name(phrases[0], family, trusted=self._is_proper(phrases[0])) if phrases else None
                return [name] if name else []
        topic = self._topic(entry)
        return [topic] if topic and topic.family == family else []

    def _topic(self, entry: Entry, *, is_meant: bool = True) -> Name | None:
        """What the section or page is about. Any short title will do if the text plainly means it."""
        subject = self._page.subject
        for heading in [*reversed(entry.headings), self._page.title]:
            name, is_plain = titled_name(heading)
            # A heading such as "Redis" on a service's page is about what the service uses.
            is_own = (heading == self._page.title or " " in heading) and not _TASK_TITLE.search(heading)
            if name and (is_plain or (is_own and self._is_used_as_a_name(name.text))):
                return name
        if subject and subject.family in _USUAL_KIND:
            return subject
        return titled_name(self._page.title)[0] if is_meant else None

    def _is_proper(self, phrase: Phrase) -> bool:
        """Whether a sentence's capitalised first word is a name: it is unless the page also writes it in lower case."""
        if not phrase.is_opening:
            return False
        is_abstract = re.search(r"(?:ing|tion|sion|ment|ity|ness|ance|ence)$", phrase.text)
        return self._is_used_as_a_name(phrase.text) or not (
            is_abstract or phrase.text.lower() in self._lower_case_words
        )

    def _is_used_as_a_name(self, text: str) -> bool:
        """Whether the page has it in the middle of a sentence."""
        first_word = found.group() if (found := re.match(r"\w*", text)) else ""
        ends = (at + len(text) for at in self._inner_words.get(first_word, ()) if self._text.startswith(text, at))
        return any(not self._text[end : end + 1].isalnum() for end in ends)

    @cached_property
    def _inner_words(self) -> dict[str, list[int]]:
        """Where each word stands after another: the first few places."""
        places = defaultdict(list)
        for found in re.finditer(r"(?<=[a-z,] )\w*", self._text):
            places[found.group()].append(found.start())
        return {word: starts[:_MAX_PLACES] for word, starts in places.items()}

    @cached_property
    def _text(self) -> str:
        return "\n".join(entry.block.text for entry in self._page.of_kind(Kind.PARAGRAPH, Kind.ITEM))[:200_000]

    @cached_property
    def _lower_case_words(self) -> set[str]:
        return set(re.findall(r"(?<![\w/.-])[a-z]+(?![\w/-])", self._text))

    def _listed_under_heading(self, entry: Entry) -> None:
        heading = _LISTING_HEADING.fullmatch(entry.heading)
        if not (heading and entry.block.kind in (Kind.ITEM, Kind.FIELD) and entry.statements):
            return
        topic, statement = self._topic(entry), entry.statements[0]
        holds = not (_NO_LONGER.search(statement.text) or _UNREAL.search(statement.text) or "planned" in statement.text)
        if topic and topic.family == Family.THING and holds:
            for name in self._names(_parsed(entry, statement), 0, Family.THING, is_item=True):
                subject, object = (name, topic) if heading.group(1) else (topic, name)
                self._page.claim(subject, "DEPENDS_ON", object, self._page.quote(statement), "prose")

    def _other_names(self, entry: Entry, statement: Statement) -> None:
        for long, short in _declared_names(entry, statement):
            name = Name.of("service", long)
            if not (regions.canonical(long) or kind_called(short)):
                self._page.name(name, self._page.quote(statement), [name_key(short)])


def _declared_names(entry: Entry, statement: Statement) -> Iterator[tuple[str, str]]:
    text = statement.text
    for found in _ABBREVIATION.finditer(text) if _INITIALS.search(text) else ():
        words, short = found.group(1).split(), found.group(2)
        for start in range(len(words) - 1, -1, -1):
            initials = "".join(
                part[:1] for word in words[start:] for part in word.split("-") if part not in ("of", "for", "and")
            )
            if initials.upper() == short and words[start][0].isupper():
                # A maker's name in front is part of it: Amazon Simple Email Service (SES).
                start -= start > 0 and words[start - 1][0].isupper() and words[start - 1] not in ("The", "Our", "A")
                yield " ".join(words[start:]), short
                break
    if also := _ALSO_KNOWN.search(text):
        sentence = _parsed(entry, statement)
        first, others = sentence.phrase_ending(sentence.index(also.start()) - 1), sentence.phrases_after(also.end())
        if first and (first.is_certain or first.is_opening):
            yield from ((first.text, other.text) for other in others[:1] if other.is_certain)


def _fitted(predicate: Predicate, subject: Name, object: Name) -> tuple[Name, Name] | None:
    """With the kinds that the predicate implies, or None if the ends cannot be of those kinds."""
    if predicate.name in ("LEADS", "MEMBER_OF", "REPORTS_TO"):
        is_person = subject.if_known or subject.kind == "person"
        names_team = object.if_known or object.standing > Standing.GUESSED
        if predicate.name == "REPORTS_TO":
            return (subject, object) if is_person and object.kind == "person" else None
        # "Ada manages Atlas" may be about anything, unless Atlas is known to be a team.
        object = object._replace(kind="team", if_known=object.if_known if names_team else (object.text,))
        return (subject, object) if is_person else None
    may_be_software = values.is_identifier(subject.text) and subject.text[0] not in "#@"
    if predicate.name == "OWNS" and may_be_software and subject.standing == Standing.GUESSED:
        return subject._replace(if_known=(subject.text,)), object
    return subject, object
