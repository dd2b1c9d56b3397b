"""Declares the compiled modules. TIBWER_CHECKED=1 builds them with bounds checks."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("TIBWER_CHECKED") == "1"
FLAGS = [] if CHECKED or sys.platform == "win32" else ["-O3", "-g0"]
LIMITED = not sysconfig.get_config_var("Py_GIL_DISABLED")  # free-threaded Python has no such API


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [source.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if LIMITED else [],
        extra_compile_args=FLAGS,
        py_limited_api=LIMITED,
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("src").rglob("*.pyx"))],
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            # A lexicon or model never changes once built, and each call has its own scratch space.
            "freethreading_compatible": True,
        },
    ),
    options={
        "bdist_wheel": {"py_limited_api": "cp311"} if LIMITED else {},
        "build_ext": {"parallel": 2},
    },
)
