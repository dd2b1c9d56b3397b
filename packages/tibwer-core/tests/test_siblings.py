import importlib.util
import subprocess
import sys

import pytest

import tibwer
from tibwer import extend
from tibwer.model.siblings import EXPORTS


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, **options, timeout=300
    )


@pytest.mark.parametrize("package", EXPORTS)
def test_a_siblings_names_import_and_either_work_or_say_what_to_install(package):
    for name in EXPORTS[package]:
        assert name in tibwer.__all__
        if importlib.util.find_spec(package):
            assert getattr(tibwer, name) is getattr(importlib.import_module(package), name)
        else:
            with pytest.raises(ImportError, match=f"{name} needs {package.replace('_', '-')}"):
                getattr(tibwer, name)("ཀ", "ཀ")


@pytest.mark.skipif(bool(importlib.util.find_spec("tibwer_segment")), reason="needs core alone")
@pytest.mark.parametrize("option", [{"metric": "wer"}, {"metric": "gemini"}, {"normalize": "bdrc"}])
def test_a_metric_or_preset_of_an_absent_sibling_says_what_to_install(option):
    with pytest.raises(ImportError, match=r"pip install .*tibwer-core .*tibwer-segment"):
        tibwer.score("ཀ", "ཀ", **option)


def test_a_broken_sibling_raises_its_own_error(tmp_path):
    (tmp_path / "tibwer_stats.py").write_text("import absent_dependency")
    assert "absent_dependency" in python("import tibwer; tibwer.gini", cwd=tmp_path).stderr


def test_a_typo_is_no_attribute():
    assert not hasattr(tibwer, "bootstrap")
    assert not hasattr(tibwer, "Scores")
    assert not hasattr(extend, "Experiment")


def test_scoring_imports_no_sibling_and_no_reader():
    code = "import sys, tibwer.extend; tibwer.ser('a', 'b'); print(*sys.modules)"
    unneeded = {*EXPORTS, "tibwer.read", "tibwer.experiment"}
    assert not unneeded & set(python(code, check=True).stdout.split())


@pytest.mark.parametrize("path", ["scoring.result\n_restore", "segmentation.cache\nCachedTokens"])
def test_a_stored_pickle_finds_its_module_in_a_new_process(path):
    code = f"import pickle; print(pickle.loads({f'ctibwer.{path}{chr(10)}.'.encode()}).__name__)"
    assert python(code, check=True).stdout.split() == path.split()[1:]
