"""Intervals, paired tests, rankings, diagnostics and the HTML report of tibwer.

`__all__` is the manual's API. The names imported as themselves are there for tibwer's core.
"""

from tibwer_stats.agreement import disputed as disputed
from tibwer_stats.analyses import ANALYSES as ANALYSES
from tibwer_stats.analyses import analysis_options as analysis_options
from tibwer_stats.assessment import Assessment as Assessment
from tibwer_stats.assessment import findings_html as findings_html
from tibwer_stats.comparison import bootstrap_ci, cis_overlap, compare, significance_matrix
from tibwer_stats.comparison import compare_pair as compare_pair
from tibwer_stats.comparison import estimate_rate as estimate_rate
from tibwer_stats.draws import sharing_draws
from tibwer_stats.labels import Slicing as Slicing
from tibwer_stats.plots import picture_format as picture_format
from tibwer_stats.plots import plot_summary as plot_summary
from tibwer_stats.profile import concentration, error_profile, gini
from tibwer_stats.profile import profile_edits as profile_edits
from tibwer_stats.profile import profile_text as profile_text
from tibwer_stats.ranking import Breakdown, Ranking, breakdown, rank
from tibwer_stats.ranking import break_down as break_down
from tibwer_stats.ranking import rank_systems as rank_systems
from tibwer_stats.report.page import Report as Report
from tibwer_stats.report.page import write_report
from tibwer_stats.resampling import Scheme as Scheme
from tibwer_stats.summary import Summary
from tibwer_stats.tables import Table
from tibwer_stats.version import __version__
from tibwer_stats.voting import consensus

__all__ = [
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
    "consensus",
    "error_profile",
    "gini",
    "rank",
    "sharing_draws",
    "significance_matrix",
    "write_report",
]
