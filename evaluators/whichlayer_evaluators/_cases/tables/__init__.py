"""Reading and writing rows of named cells, in any format."""

from whichlayer_evaluators._cases.tables.decoding import read_text, unfenced
from whichlayer_evaluators._cases.tables.formats import read_table, table_from_python
from whichlayer_evaluators._cases.tables.literals import (
    Unquoted,
    json_value,
    parse_literal,
    plain_text,
)
from whichlayer_evaluators._cases.tables.sheets import (
    is_grid,
    replace_sheet,
    require_new_sheet,
    require_room,
    save_rows,
    write_sheet,
)
from whichlayer_evaluators._cases.tables.source import as_typed, is_url
from whichlayer_evaluators._cases.tables.spool import Spool
from whichlayer_evaluators._cases.tables.table import CellError, Row, Table, Warnings, is_blank

__all__ = [
    "CellError",
    "Row",
    "Spool",
    "Table",
    "Unquoted",
    "Warnings",
    "as_typed",
    "is_blank",
    "is_grid",
    "is_url",
    "json_value",
    "parse_literal",
    "plain_text",
    "read_table",
    "read_text",
    "replace_sheet",
    "require_new_sheet",
    "require_room",
    "save_rows",
    "table_from_python",
    "unfenced",
    "write_sheet",
]
