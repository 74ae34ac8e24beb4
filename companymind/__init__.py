"""The doors: settings, URLs, the API, the pages, the admin and the command line. They hold no logic."""
