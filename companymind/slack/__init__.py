"""Slack's two ways in, signed requests and Socket Mode, and the manifest of the app. `agents.slack` acts."""
