"""The snapshot of the documented names, signatures and flags. Run this file to write it anew.

A line may go or change only with an upgrade step in CHANGELOG.md.
"""

import importlib
import inspect
import typing
from pathlib import Path

import tibwer
from tibwer.cli.flags import FLAGS

ROOT = Path(__file__).parent.parent
SNAPSHOT = Path(__file__).with_name("public_api.txt")
PACKAGES = ("tibwer", "tibwer.extend", "tibwer_segment", "tibwer_stats", "tibwer_hf")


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
    elif typing.is_typeddict(value):
        yield f"{name}: {', '.join(value.__annotations__)}"
        return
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
        ours = getattr(value, "__module__", "").startswith("tibwer_") == ("_" in package)
        again = package == "tibwer.extend" and name in tibwer.__all__
        yield from (
            describe(f"{package}.{name}", value) if ours and not again else [f"{package}.{name}"]
        )
    for flag in FLAGS:
        yield f"command {flag.name} {' '.join(flag.value.parsing.get('choices', ()))}".strip()


def test_the_snapshot_is_todays_interface():
    assert SNAPSHOT.read_text(encoding="utf-8").splitlines() == list(current())


def test_the_manual_lists_every_flag():
    manual = (ROOT / "docs" / "command.md").read_text(encoding="utf-8")
    flags = [flag.name for flag in FLAGS if flag.name.startswith("--")]
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(current()) + "\n", encoding="utf-8")
