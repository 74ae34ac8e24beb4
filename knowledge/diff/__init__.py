"""The differences between two versions of a text. It needs no store and no model."""
