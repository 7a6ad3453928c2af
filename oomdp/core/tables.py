"""HTML tables for Jupyter and for reports. Every cell is escaped."""

from collections.abc import Iterable, Sequence
from html import escape


class Faint(str):
    """A cell's text that is shown in grey italics."""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        parts = (f'<{tag} style="{_style(c)}">{escape(str(c))}</{tag}>' for c in cells)
        return f"<tr>{''.join(parts)}</tr>"

    return f"<table>{row(header, 'th')}{''.join(row(cells, 'td') for cells in rows)}</table>"


def _style(cell: object) -> str:
    faint = ";color:grey;font-style:italic" if isinstance(cell, Faint) else ""
    return f"text-align:left{faint}"
