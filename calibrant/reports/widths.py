"""Share a width among a table's columns."""

from collections.abc import Sequence


def shared_out(least: Sequence[float], most: Sequence[float], total: float) -> list[float]:
    """Spare width goes in equal shares to the columns that still wrap, those nearest to fitting first."""
    widths, spare = list(least), max(total - sum(least), 0)
    order = sorted(range(len(widths)), key=lambda column: most[column] - least[column])
    for done, column in enumerate(order):
        given = min(most[column] - least[column], spare / (len(order) - done))
        widths[column] += given
        spare -= given
    return widths
