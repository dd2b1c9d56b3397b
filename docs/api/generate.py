"""Fills the API pages from each package's `__all__` and docstrings. MkDocs runs it."""

import importlib
import inspect
import re

import griffe

from tibwer import extend
from tibwer.model.siblings import EXPORTS

ON_OTHER_PAGES = {*extend.__all__, *(name for names in EXPORTS.values() for name in names)}


def entry(package, name):
    value = getattr(importlib.import_module(package), name)
    if inspect.isfunction(value) and value.__name__ != name:
        return f"## `{name}`\n\nAnother name for `{value.__name__}`."
    return f"::: {package}.{name}"


def on_page_markdown(markdown, **_):
    def entries(match):
        names = set(importlib.import_module(match[1]).__all__) - {"__version__"}
        names -= ON_OTHER_PAGES if match[1] == "tibwer" else set()
        first = [name for name in ("Scorer", "Experiment", "Result") if name in names]
        ordered = dict.fromkeys([*first, *sorted(names, key=str.lower)])
        return "\n\n".join(entry(match[1], name) for name in ordered)

    return re.sub(r"<!-- every name of ([\w.]+) -->", entries, markdown)


class FenceExamples(griffe.Extension):
    """Markdown would take a line that starts with >>> for a quotation."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            example = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
            obj.docstring.value = example.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
