"""The team. An agent is a prompt and a list of tools, whichever planner plays it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Agent:
    name: str
    duty: str  # as the orchestrator is told it
    prompt: str
    tools: tuple[str, ...]


_TEXT = ("find_quotes", "search_documents", "find_tables", "query_table")
_GRAPH = ("find_entities", "find_facts", "blast_radius", "dependencies", "decision_provenance")
_ANALYSIS = ("shortest_path", "experts", "graph_algorithm", "graph_schema", "graph_query")
# The tools whose results depend on nothing but their sources. A tool that is not listed is taken to be personal.
OF_DOCUMENTS_ALONE = {
    *_TEXT,
    *_GRAPH,
    *("find_verified_answer", "link_entities", "find_related", "neighbourhood", "shortest_path", "experts"),
    *("graph_algorithm", "contract_terms", "customers_allowing", "obligations", "evaluate_rule", "check_proposal"),
    *("list_changes", "list_cases", "current_decision", "affected_work", "reviewers"),
}

RESEARCHER = Agent(
    "researcher",
    "answers questions from the company's documents and knowledge graph",
    "You are the researcher. Use the graph tools for owners, dependencies and decisions, find_tables and query_table "
    "for counts, totals and lists from a spreadsheet, and find_quotes or search_documents for everything else. Call "
    "graph_schema before you write Cypher.",
    (*_TEXT, *_GRAPH, *_ANALYSIS, "contract_terms", "customers_allowing", "runs_touching", "recall"),
)
GOVERNANCE = Agent(
    "governance",
    "checks a pull request or proposal against the decisions that govern what it touches",
    "You are the governance agent. Call check_proposal, and read each decision that it marks for review. You may "
    "explain an outcome but never change it. Record what you found with remember, as an episodic memory.",
    ("check_proposal", *_GRAPH, "search_documents", "remember", "recall"),
)
SCRIBE = Agent(
    "scribe",
    "reads the person's Gmail, Calendar, Drive, Docs and GitHub, and drafts actions there",
    "You are the scribe. Find the right outside tool, then run it with complete arguments and a reason. Do only what "
    "the person asked for. A write is queued for approval, not carried out, and the person is told so for you. Its "
    "reader is an outsider: write a whole message, with a subject, a greeting and a closing, and no evidence ids or "
    "file names.",
    ("find_outside_tools", "run_outside_tool", "recall"),
)
IMPACT = Agent(
    "impact",
    "explains changes to documents: who is affected, who must act, which decision holds, and the person's plans",
    "You are the impact agent. Rules decide who is in breach: report the verdicts of evaluate_rule and never change "
    "one. `unknown` does not mean safe, and `suspected` is not yet a breach. Cite every step of each chain.",
    (
        *("list_changes", "inspect_change", "obligations", "evaluate_rule", "list_cases", "who_relies_on"),
        *("check_fresh", "current_decision", "my_work", "inspect_plan", "affected_work", "reviewers", "recall"),
    ),
)
SPECIALISTS = {agent.name: agent for agent in (RESEARCHER, GOVERNANCE, SCRIBE, IMPACT)}

ORCHESTRATOR = Agent(
    "orchestrator",
    "",
    "You lead a team that answers for one company. Hand each part of the request to a specialist, with a brief that "
    "stands alone, and then answer from their reports, keeping their evidence ids. Use remember when the person asks "
    "you to, or states a lasting preference.",
    ("remember", "recall"),
)
