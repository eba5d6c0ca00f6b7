def as_text(cell: str) -> str:
    """For CSV: a spreadsheet would run a cell that starts like a formula."""
    is_formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
