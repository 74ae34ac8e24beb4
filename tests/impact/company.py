"""One small company, written twice: other names, other wording, and its contracts as DOCX and PDF."""

from dataclasses import dataclass

from scripts import render


@dataclass(frozen=True)
class Company:
    vendor: str
    system: str
    team: str
    lead: str
    engineer: str
    stranger: str
    bank: str
    insurer: str
    shop: str
    town: str
    is_reworded: bool = False

    @property
    def dpa_path(self):
        return f"vendors/{self.vendor.lower()}-dpa.{'docx' if self.is_reworded else 'md'}"

    def dpa(self, regions="Germany and Ireland", head=""):
        if not self.is_reworded:
            return (
                f"# Data Processing Addendum: {self.vendor}\n\n{head}\n\n"
                f'This addendum is between {self.vendor} ("Processor") and Acme ("Controller").\n\n## 4. Places\n\n'
                f"4.1 The Processor may process Personal Data in the following regions: {regions}.\n\n"
                "4.2 The Processor deletes prompts within 24 hours.\n"
            )
        return render.RENDERERS[".docx"](
            f"# {self.vendor} Data Processing Agreement\n\n{head}\n\n"
            f'This agreement is made between Acme (the "Controller") and {self.vendor} (the "Processor").\n\n'
            f"## Hosting\n\n{self.vendor} stores and processes customer data in {regions}.\n\nLogs last a day.\n"
        )

    def contract(self, customer, regions, days):
        residency = f"7.2 Customer Data shall be stored and processed only in {regions}.\n\n"
        if self.is_reworded:
            residency = f"9.4 The Supplier must not transfer Customer Data outside {regions}.\n\n"
        return (
            f"# Master Services Agreement: {customer}\n\n"
            f'This agreement is between Acme ("Supplier") and {customer} ("Customer").\n\n## Data protection\n\n'
            f"{residency if regions else ''}"
            f"10.1 The Supplier shall give the Customer {days} days' written notice before adding a sub-processor.\n"
        )

    def architecture(self, depends=True):
        verb = "sends customer files to" if self.is_reworded else "depends on"
        link = f"The {self.system} service {verb} {self.vendor}." if depends else f"The {self.system} service is local."
        return f"# Architecture\n\n{link}\n"

    def files(self):
        terms = {
            self.bank: ("the European Union", 60),
            self.insurer: ("the EEA", 30),
            self.shop: ("the EU or the United States", 14),
            self.town: ("the United Kingdom", 90),
        }
        found = {}
        for at, (customer, (regions, days)) in enumerate(terms.items()):
            suffix = (".docx", ".pdf")[at % 2] if self.is_reworded else ".md"
            text = self.contract(customer, regions, days)
            found[self.contract_path(customer, suffix)] = render.RENDERERS[suffix](text) if self.is_reworded else text
        return found | {
            self.dpa_path: self.dpa(),
            "architecture.md": self.architecture(),
            "services.csv": f"Service,Owner\n{self.system},{self.team}\ncold-store,Storage\n",
            "products.csv": f"Product,Powered by\nBriefly,{self.system}\nSortly,{self.system}\nKeeply,cold-store\n",
            "customers.csv": (
                f"Customer,Products\n{self.bank},Briefly\n{self.insurer},Sortly\n{self.shop},Briefly\n{self.town},Keeply\n"
            ),
            "people.csv": (
                f"Name,Team,Team lead,E-mail\n{self.lead},{self.team},Yes,lead@acme.example\n"
                f"{self.engineer},{self.team},No,teammate@acme.example\n{self.stranger},Storage,Yes,far@acme.example\n"
            ),
        }

    @staticmethod
    def contract_path(customer, suffix=".md"):
        return f"contracts/{customer.lower().replace(' ', '-')}{suffix}"

    def decision(self, number, choice, *, by=None, status="Accepted", replaces=None, scope=None, more=""):
        by = self.lead if by is None else by
        if self.is_reworded:
            return (
                f"# Decision {number}: {choice} for receipts\n\n| Field | Value |\n|---|---|\n| Status | {status} |\n"
                f"| Deciders | {by} |\n| Applies to | {scope or self.system} |\n"
                + (f"| Replaces | ADR {replaces} |\n" if replaces else "")
                + f"\n## Decision\n\nWe will adopt {choice} because it is cheaper.\n"
            )
        return (
            f"# ADR {number}: Send receipts through {choice}\n\n- Status: {status}\n"
            + (f"- Approved by: {by}\n" if by else "")
            + f"- Scope: {scope or self.system}\n"
            + (f"- Supersedes: ADR {replaces}\n" if replaces else "")
            + f"{more}\n## Decision\n\nWe chose {choice} because it is cheaper.\n"
        )


PLAIN = Company(
    *("Cirrus", "doc-engine", "Insight", "Ada Okafor", "Ben Larsen", "Cleo Marsh"),
    *("Heron Bank", "Otter Insurance", "Finch Stores", "Wrenford Council"),
)
REWORDED = Company(
    *("Tessellate", "paper-mill", "Lens", "Dina Voss", "Emil Roca", "Faye Quill"),
    *("Tundra Savings", "Peony Mutual", "Cactus Mart", "Bay Harrow Authority"),
    is_reworded=True,
)
WITH_THE_US = "Germany, Ireland and the United States"


def latest(person, document):
    return person.listed(f"changes?document={document['id']}")[0]


def impact(person, document):
    return person.get(f"changes/{latest(person, document)['id']}/impact")


def verdicts(report, rule="residency"):
    return {one["subject"]: one["verdict"] for one in report["verdicts"] if one["rule"] == rule}


def cases(person, *states):
    found = person.listed("cases")
    return sorted(((one["subject"], one["assignee"]) for one in found if one["state"] in (states or ["open"])), key=str)


def state(person, id):
    return person.tool("check_fresh", id=id)["state"]
