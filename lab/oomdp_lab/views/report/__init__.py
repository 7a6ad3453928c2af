"""A run's report: one self-contained HTML file. Its text is in this folder's templates."""

from oomdp_lab.views.report.page import write_report

__all__ = ["write_report"]
