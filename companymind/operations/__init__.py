"""What operators do to a whole installation or organisation: check, rebuild, back up, restore and export it."""
