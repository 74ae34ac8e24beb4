"""Measurements. docs/benchmarks.md gives each one's command, method and current figures."""
