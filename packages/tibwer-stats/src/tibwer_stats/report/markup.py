"""The page's templates, and its script."""

import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from tibwer.extend import visible
from tibwer_stats.rendering.cells import label_text, p_text, verdict
from tibwer_stats.report.figures import interval_axis

if TYPE_CHECKING:
    import jinja2

_IMPORT = re.compile(r'^import [^;]* from "\./(\w+\.js)";\n', re.MULTILINE)


@cache
def templates() -> "jinja2.Environment":
    import jinja2

    def spelled(value: object) -> object:
        is_markup = hasattr(value, "__html__")
        return visible(value) if isinstance(value, str) and not is_markup else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tibwer_stats.report"),
        autoescape=True,
        finalize=spelled,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "axis": interval_axis,
        "by_pair": lambda pairs: {(pair["system_a"], pair["system_b"]): pair for pair in pairs},
        "label": label_text,
        "number": "{:,}".format,
        "p": p_text,
        "percent": lambda rate: f"{100 * rate:,.2f}",
        "verdict": verdict,
    }
    return environment


def script() -> str:
    """The modules as one, each after those that it imports: a page from file:// can import none."""
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (files("tibwer_stats.report") / "script" / name).read_text("utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in modules:
                add(imported)
        modules[name] = _IMPORT.sub("", source)

    add("main.js")
    return "\n".join(modules.values())
