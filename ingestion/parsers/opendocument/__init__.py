"""OpenDocument texts, spreadsheets and presentations.

The XML is walked here, since the libraries that were tried join superscripts to figures and keep hidden text.
"""
