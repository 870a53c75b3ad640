"""How results, bundles and models show themselves in Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Displayed:
    """One line of text, a report in a notebook, and data frames."""

    def __repr__(self: Any) -> str:
        from calibrant.reports.display import report_of

        report = report_of(self)
        return f"<{report.title}. {report.subtitle}>"

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self: Any) -> str:
        from calibrant.reports import display, html

        return html.notebook(display.report_of(self))

    def to_frame(self: Any, part: str | None = None) -> "pd.DataFrame":
        """The measures, or the field named (such as "thresholds"), unrounded."""
        from calibrant.reports import frames

        return frames.to_frame(self, part)

    def to_frames(self: Any) -> dict[str, "pd.DataFrame"]:
        """Every table of the report, by title, with estimates and limits in columns of their own."""
        from calibrant.reports import frames

        return frames.tables(self)
