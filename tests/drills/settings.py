"""The real settings, with tripwires."""

from companymind.settings import *  # noqa: F403

INSTALLED_APPS += ["tests.drills.tripwires.TripwiresConfig"]  # noqa: F405
