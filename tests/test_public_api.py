"""What was released keeps working. After adding to the API, run this file to extend the snapshot.

The snapshot only gains lines. One that a later line has widened stays, and must still hold.
"""

import ast
import importlib
import inspect
import re
import typing
from pathlib import Path

import pytest

import tibwer
from tibwer import extend
from tibwer.cli.flags import build_parser

ROOT = Path(__file__).parent.parent
SNAPSHOT = Path(__file__).with_name("public_api.txt")
PACKAGES = ("tibwer", "tibwer_segment", "tibwer_stats", "tibwer_hf")
# Released defaults that were wrong: the model is withdrawn, and the intervals were too narrow over
# few groups. Without groups, "auto" is "percentile".
CORRECTED = {
    "model='gemini-2.5-flash-lite'": "model='gemini-3.5-flash-lite'",
    "groups=None, interval='percentile'": "groups=None, interval='auto'",
}


def public_names():
    for package in map(importlib.import_module, PACKAGES):
        for name in sorted(package.__all__):
            yield package.__name__, name, getattr(package, name)


def parameters(function):
    signature = inspect.signature(function)
    bare = [
        parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()
    ]
    return signature.replace(parameters=bare, return_annotation=signature.empty)


def describe(name, value):
    if typing.get_origin(value) is typing.Literal:
        yield f"{name}: {', '.join(typing.get_args(value))}"
    elif inspect.isfunction(value):
        yield f"{name}{parameters(value)}"
    else:
        yield name
    if inspect.isclass(value):
        ours = [base for base in value.__mro__ if base.__module__.startswith("tibwer")]
        members = {key for base in ours for key in [*vars(base), *inspect.get_annotations(base)]}
        # A result is made by the metrics, and settings by a result.
        made_by_users = value.__name__ not in ("Result", "Settings")
        for key in sorted(members):
            if not key.startswith("_") or (key in ("__init__", "__call__") and made_by_users):
                member = getattr(value, key, None)
                yield from describe(f"{name}.{key}", getattr(member, "__func__", member))


def current():
    for package, name, value in public_names():
        reexported = package == "tibwer" and getattr(value, "__module__", "").startswith("tibwer_")
        yield from [f"tibwer.{name}"] if reexported else describe(f"{package}.{name}", value)
    for name in sorted(set(extend.__all__) - set(tibwer.__all__)):
        yield f"tibwer.extend.{name}"
    for action in build_parser()._actions:
        flag = "/".join(action.option_strings) or action.metavar
        yield f"command {flag}: {action.nargs}, {action.default!r}, {action.choices}"


def name_of(line):
    return re.match(r"[^(:]+", line)[0]


def arguments(line):
    """A signature's positional and keyword-only parameters, with their defaults as written."""
    text = line[line.index("(") :].replace("<factory>", "...")
    found = ast.parse(f"def f{text}: pass").body[0].args
    defaults = [None] * (len(found.args) - len(found.defaults)) + found.defaults
    return [
        [(arg.arg, default and ast.unparse(default)) for arg, default in zip(*pair, strict=True)]
        for pair in ((found.args, defaults), (found.kwonlyargs, found.kw_defaults))
    ]


def widens(new, old):
    """Whether whatever worked under the line `old` works under `new`."""
    if new == old or old == name_of(old):
        return True
    if old[len(name_of(old))] == "(":
        (was, was_named), (now, now_named) = arguments(old), arguments(new)
        added = set(now[len(was) :] + now_named) - set(was_named)
        kept = now[: len(was)] == was and set(was_named) <= set(now_named)
        return kept and all(default for _, default in added) and ("**" in new) >= ("**" in old)
    if old.startswith("command"):
        (fixed, _, old), (still, _, new) = old.rpartition("("), new.rpartition("(")
        if not fixed or fixed != still:
            return False
    return set(re.findall(r"[\w-]+", old)) <= set(re.findall(r"[\w-]+", new))


def recorded():
    return SNAPSHOT.read_text(encoding="utf-8").splitlines()


def corrected(line):
    for old, new in CORRECTED.items():
        line = line.replace(old, new)
    return line


def test_every_line_of_the_snapshot_still_holds():
    now = {name_of(line): line for line in current()}
    lost = [line for line in recorded() if name_of(line) not in now]
    assert lost == []
    assert [line for line in recorded() if not widens(now[name_of(line)], corrected(line))] == []


def test_the_snapshot_has_every_name_signature_and_flag():
    assert sorted(set(current()) - set(recorded())) == []


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("f(a, *, b=1)", "f(a, c=2, *, d=3, b=1)", True),
        ("f(a, b=1)", "f(a, c=2, b=1)", False),
        ("f(a, *, b=1)", "f(a, *, b=2)", False),
        ("f(a)", "f(a, *, b)", False),
        ("T: a, b", "T: a, c", False),
        ("command --x: None, 'a', ('a', 'b')", "command --x: None, 'a', ('a', 'c', 'b')", True),
        ("command --x: None, 'a', ('a', 'b')", "command --x: None, 'b', ('a', 'b')", False),
    ],
)
def test_only_a_wider_line_keeps_a_promise(old, new, holds):
    assert widens(new, old) == holds


def test_the_manual_lists_every_flag():
    manual = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    flags = [
        action.option_strings[-1] for action in build_parser()._actions if action.option_strings
    ]
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


if __name__ == "__main__":
    lines = dict.fromkeys([*recorded(), *current()])
    SNAPSHOT.write_text("\n".join(lines) + "\n", encoding="utf-8")
