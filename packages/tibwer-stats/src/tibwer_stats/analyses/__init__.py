"""Explain: each analysis is a function from an experiment and a metric to a table."""

from collections.abc import Callable

from tibwer_stats.analyses import audit, diff, health, terms, units
from tibwer_stats.rendering.tables import Table

ANALYSES: dict[str, Callable[..., Table]] = {
    "diff": diff.diff,
    "audit": audit.audit,
    "units": units.units,
    "terms": terms.terms,
    "health": health.health,
}
