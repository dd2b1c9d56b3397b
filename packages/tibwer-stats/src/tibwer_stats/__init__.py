"""Intervals, paired tests, rankings, diagnostics and the HTML report of tibwer."""

from tibwer_stats.analyses import ANALYSES
from tibwer_stats.diagnostics.concentration import concentration, gini
from tibwer_stats.diagnostics.profile import error_profile, profile_edits
from tibwer_stats.inference.breakdown import breakdown
from tibwer_stats.inference.comparison import compare
from tibwer_stats.inference.intervals import bootstrap_ci, cis_overlap, significance_matrix
from tibwer_stats.inference.ranking import rank
from tibwer_stats.rendering.layouts import Breakdown, Ranking
from tibwer_stats.rendering.plots import picture_format, plot_summary
from tibwer_stats.rendering.summary import Summary
from tibwer_stats.rendering.tables import Table
from tibwer_stats.report.page import report_experiment, write_report
from tibwer_stats.resampling.draws import sharing_draws
from tibwer_stats.version import __version__

__all__ = [
    "ANALYSES",
    "Breakdown",
    "Ranking",
    "Summary",
    "Table",
    "__version__",
    "bootstrap_ci",
    "breakdown",
    "cis_overlap",
    "compare",
    "concentration",
    "error_profile",
    "gini",
    "picture_format",
    "plot_summary",
    "profile_edits",
    "rank",
    "report_experiment",
    "sharing_draws",
    "significance_matrix",
    "write_report",
]
