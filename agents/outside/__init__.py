"""Other services: people's connected accounts, and the approvals that writes to them wait for."""
