"""Finding passages and quotes, by keyword and by meaning."""
