"""What operators do to a whole installation or organisation: check, rebuild, back up, restore and export it."""

from operations import format_1, rebuilding  # noqa: F401 - they register their job handlers
