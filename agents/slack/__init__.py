"""The agents in Slack: questions, notices, corrections under open answers, and buttons."""

from agents.slack import amending, cards, events, notices  # noqa: F401 - they register job handlers and a transport
