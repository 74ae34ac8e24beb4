"""CompanyMind's tools, planners and answers."""
