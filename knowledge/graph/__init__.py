"""Entities and facts: storing them, reading them as one reader may, and walking them."""
