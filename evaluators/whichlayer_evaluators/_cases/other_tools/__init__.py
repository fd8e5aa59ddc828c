"""Golden sets and answers files that other tools wrote, as rows with our columns."""

from whichlayer_evaluators._cases.other_tools.reading import in_our_columns, read_case_table

__all__ = ["in_our_columns", "read_case_table"]
