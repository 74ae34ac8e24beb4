"""PDFs, and the layout of any page, typed or scanned."""
