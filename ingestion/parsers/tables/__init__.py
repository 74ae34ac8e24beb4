"""Grids of cells to blocks, for tables in every format."""

from ingestion.parsers.tables.blocks import table_blocks
from ingestion.parsers.tables.grid import GridRow, column_letter, is_numeric, spanned
from ingestion.parsers.tables.sheets import sheet_blocks

__all__ = ["GridRow", "column_letter", "is_numeric", "sheet_blocks", "spanned", "table_blocks"]
