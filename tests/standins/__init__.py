"""Loopback servers that play the paid outside services. The product reaches them with its real clients."""
