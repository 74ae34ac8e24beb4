"""Scheduled sync from outside systems.

A connector only lists, fetches and reports who may read. `listing` and `fetching` do the rest, for all of them.
"""
