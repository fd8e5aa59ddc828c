"""Rows of text as a workbook, in which no cell is a formula."""

import io
import re
from pathlib import Path

from whichlayer_evaluators._model import InputError, shortened

_LONGEST_IN_EXCEL = 32_767
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def require_fit(grid: list[list[str]], path: Path) -> None:
    for texts in zip(*grid, strict=True):
        if (longest := max(map(len, texts))) > _LONGEST_IN_EXCEL:
            raise InputError(
                f"{path}: a cell of '{shortened(texts[0])}' has {longest:,} characters, and xlsx "
                f"holds {_LONGEST_IN_EXCEL:,}. End the name in .csv."
            )


def as_xlsx(grid: list[list[str]]) -> bytes:
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for column, texts in enumerate(zip(*grid, strict=True), 1):
        widest = max(map(len, texts))
        sheet.column_dimensions[get_column_letter(column)].width = min(60, max(12, widest + 2))
        for row, text in enumerate(texts, 1):
            if text:
                cell = sheet.cell(row, column, _NOT_IN_XML.sub("\ufffd", text))
                # Text that starts with = would be saved as a formula.
                cell.data_type, cell.alignment = "s", wrapped
        sheet.cell(1, column).font = Font(bold=True)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
