"""What operators do to a whole installation or organisation: check, rebuild, back up, restore and export it."""

from companymind.operations import rebuilding  # noqa: F401 - it registers its job handlers
