"""What was released keeps working. After adding to the API, run this file to renew the snapshot."""

import importlib
import inspect
import typing
from pathlib import Path

from tibwer.cli.arguments import build_parser

ROOT = Path(__file__).parent.parent
SNAPSHOT = Path(__file__).with_name("public_api.txt")
PACKAGES = ("tibwer", "tibwer_segment", "tibwer_stats", "tibwer_hf")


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
    for action in build_parser()._actions:
        flag = "/".join(action.option_strings) or action.metavar
        yield f"command {flag}: {action.nargs}, {action.default!r}, {action.choices}"


def test_names_signatures_and_flags_match_the_snapshot():
    assert list(current()) == SNAPSHOT.read_text(encoding="utf-8").splitlines()


def test_the_reference_lists_every_name_and_the_manual_every_flag():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    names = {name for _, name, _ in public_names()}
    assert [
        name for name in names if f"`{name}`" not in reference and f"`{name}(" not in reference
    ] == []
    manual = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    flags = [
        action.option_strings[-1] for action in build_parser()._actions if action.option_strings
    ]
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(current()) + "\n", encoding="utf-8")
