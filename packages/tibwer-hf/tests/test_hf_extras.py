"""What happens without the optional libraries."""

import subprocess
import sys
from pathlib import Path

import pytest

import tibwer_hf


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


def test_importing_brings_in_no_heavy_library():
    heavy = {"torch", "transformers", "evaluate", "datasets", "torchmetrics", "tibwer_segment"}
    assert run(f"import sys, tibwer_hf; print({heavy} & set(sys.modules))").stdout == "set()\n"


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        ("load_metric()", "tibwer-hf[evaluate]"),
        ("TibetanErrorRate()", "tibwer-hf[torchmetrics]"),
        ("make_compute_metrics(CodePoints(), wylie='both')", "tibwer-segment[wylie]"),
    ],
)
def test_every_name_imports_and_a_call_says_what_to_install(call, remedy):
    error = run(
        "import sys\n"
        "sys.modules.update(evaluate=None, torchmetrics=None, torch=None, tibwer_segment=None)\n"
        f"sys.path.append({str(Path(__file__).parent)!r})\n"
        "from test_hf_compute_metrics import CodePoints\n"
        f"from tibwer_hf import *\n{call}"
    ).stderr.splitlines()[-1]
    assert error.startswith("ImportError")
    assert error.endswith(f'pip install ./packages/tibwer-core "./packages/{remedy}"')


def test_the_evaluate_module_is_installed():
    assert Path(tibwer_hf.METRIC_PATH).is_absolute()
    assert Path(tibwer_hf.METRIC_PATH).is_file()


def test_a_misspelt_name_is_an_attribute_error():
    assert not hasattr(tibwer_hf, "TibetanErrorRates")
