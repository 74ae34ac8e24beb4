"""Telling people what a change means for them. A notice is data, which the inbox, e-mail and answers each render."""
