"""What a tenant's graph holds, and how it is searched and walked."""
