"""Declares the compiled modules. TIBWER_CHECKED=1 builds them with bounds checks."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("TIBWER_CHECKED") == "1"
# A checked build takes its flags from CFLAGS. Debugging data would double the time of any other.
FLAGS = [] if CHECKED or sys.platform == "win32" else ["-O3", "-funroll-loops", "-g0"]
LIMITED = not sysconfig.get_config_var("Py_GIL_DISABLED")  # free-threaded Python has no such API


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [source.as_posix()],
        include_dirs=[source.parent.as_posix()],
        depends=[header.as_posix() for header in source.parent.glob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if LIMITED else [],
        extra_compile_args=FLAGS,
        py_limited_api=LIMITED,
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("src").rglob("*.pyx"))],
        include_path=["src"],
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            # Tables are filled on import, and each call or aligner has its own scratch space.
            "freethreading_compatible": True,
        },
    ),
    options={
        "bdist_wheel": {"py_limited_api": "cp311"} if LIMITED else {},
        "build_ext": {"parallel": 2},
    },
)
