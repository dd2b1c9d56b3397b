"""Every check of the repository. Tests run on wheels, each built from its sdist."""

import os
import shlex
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import nox

nox.options.error_on_missing_interpreters = False
nox.options.download_python = "never"
# Packages are installed uncompiled. Unless bytecode is kept, each subprocess compiles NumPy again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

ROOT = Path(__file__).resolve().parent
DIST = ROOT / "dist"
PACKAGES = ("core", "segment", "stats", "hf")
COMPILED = ("core", "segment")
EXTRAS = {"bert": "test_bert.py", "gemini": "test_gemini.py", "wylie": "test_spelling.py"}
ORACLE = "tibetan-wer[fast]==2.0.0"
TEST_TOOLS = ("pytest", "pytest-xdist", "hypothesis")
LOWEST_NUMPY = "numpy==1.24.0"
NPM_INSTALL = ("install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund")

_built = {}


def pip(session, *requirements, **options):
    # Compiling torch's sources to bytecode would take longer than the tests that use it.
    session.install("--no-compile", "-c", "requirements/constraints.txt", *requirements, **options)


def npm(session, *arguments):
    """Biome and axe-core check the report. Without npm, those checks are left out."""
    if shutil.which("npm"):
        session.run("npm", *arguments, external=True)
    else:
        session.warn("npm is not installed, so the report's script is not fully checked")


def sdist(session, package):
    """Build a distribution's sdist into dist/, once in a run."""
    if (package, "sdist") not in _built:
        for stale in DIST.glob(f"tibwer_{package}-*"):
            stale.unlink()
        pip(session, "build")
        source = f"packages/tibwer-{package}"
        session.run("python", "-m", "build", "--sdist", "--outdir", DIST, source, silent=True)
        _built[package, "sdist"] = next(DIST.glob(f"tibwer_{package}-*.tar.gz"))
    return _built[package, "sdist"]


def build_wheel(session, package, folder, env=None):
    """Build a wheel from the sdist, so that a file which the sdist lacks is noticed."""
    build = ["pip", "wheel", "--no-deps", "--wheel-dir", folder, sdist(session, package)]
    session.run("python", "-m", *build, env=env, silent=True)
    return next(folder.glob(f"tibwer_{package}-*.whl"))


def wheel(session, package):
    """Build a distribution's wheel into dist/, once in a run."""
    if (package, "wheel") not in _built:
        _built[package, "wheel"] = build_wheel(session, package, DIST)
    return _built[package, "wheel"]


def install(session, *packages, also=()):
    """Install our wheels, named as in "segment[bert]", and the test tools."""
    wheels = []
    for package in packages:
        name, bracket, extras = package.partition("[")
        wheels.append(f"{wheel(session, name)}{bracket}{extras}")
    pip(session, *TEST_TOOLS, *wheels, *also)


def pytest(session, *arguments, **options):
    session.run("pytest", "-q", "-n2", *arguments, *session.posargs, **options)


def tests_of(package):
    return f"packages/tibwer-{package}/tests"


def files_with(text, package):
    files = sorted(Path(tests_of(package)).glob("test_*.py"))
    return [file for file in files if text in file.read_text("utf-8")]


@nox.session
def lint(session):
    """ruff, cython-lint, Biome, the layers, and actionlint if it is on the PATH."""
    pip(session, "ruff", "cython-lint", "import-linter")
    folders = os.pathsep.join(map(str, ROOT.glob("packages/*/src")))
    session.run("lint-imports", "--no-cache", env={"PYTHONPATH": folders})
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    sources = [
        path
        for path in ROOT.glob("packages/*/src/**/*.p*")
        if path.suffix in (".pyx", ".pxd", ".pxi")
    ]
    session.run("cython-lint", *(str(path.relative_to(ROOT)) for path in sources))
    npm(session, *NPM_INSTALL)
    npm(session, "run", "lint")
    if shutil.which("actionlint"):
        session.run("actionlint", *map(str, ROOT.glob(".github/workflows/*")), external=True)
    else:
        session.warn("actionlint is not installed, so the workflows were not checked")


@nox.session
def dist(session):
    """Build and check each distribution, or those named after --."""
    pip(session, "twine", "abi3audit")
    for package in session.posargs or PACKAGES:
        built = wheel(session, package)
        session.run("twine", "check", "--strict", *map(str, DIST.glob(f"tibwer_{package}-*")))
        tag = "-cp311-abi3-" if package in COMPILED else "-py3-none-any"
        with zipfile.ZipFile(built) as archive:
            names = archive.namelist()
        tops = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
        if tag not in built.name or len(tops) != 1 or f"{tops.pop()}/py.typed" not in names:
            session.error(f"{built.name} must be tagged {tag} and hold one typed package")
        if not any(name.endswith("/LICENSE") for name in names):
            session.error(f"{built.name} has no licence")
        if package in COMPILED:
            session.run("abi3audit", "--strict", str(built))


@nox.session(python=["3.11", "3.14"])
def core(session):
    """Core alone, on the oldest Python and NumPy and on the newest."""
    install(session, "core", also=[LOWEST_NUMPY] * (session.python == "3.11"))
    pytest(session, tests_of("core"), "tests/processes")


@nox.session(python=["3.12", "3.13"], default=False)
def between(session):
    """Core on the versions of Python between, which load the same wheel."""
    core(session)


@nox.session(python="3.14t", default=False)
def free_threaded(session):
    """Threads without the GIL. This Python has no stable ABI, and so needs its own build."""
    pip(session, *TEST_TOOLS, *(sdist(session, package) for package in COMPILED))
    pytest(session, "tests/processes", f"{tests_of('segment')}/test_threads.py")


@nox.session
def segment(session):
    """Core with tibwer-segment, and no extra."""
    install(session, "core", "segment")
    pytest(session, tests_of("segment"))


@nox.session
@nox.parametrize("name", list(EXTRAS), ids=list(EXTRAS))
def extra(session, name):
    """Each extra of tibwer-segment by itself."""
    install(session, "core", f"segment[{name}]")
    pytest(session, f"{tests_of('segment')}/{EXTRAS[name]}")


@nox.session
def stats(session):
    """Core with tibwer-stats alone."""
    install(session, "core", "stats[plot]", also=["playwright", "websockets>=15", "pandas"])
    npm(session, *NPM_INSTALL)
    pytest(session, tests_of("stats"))


@nox.session
def hf(session):
    """Core with tibwer-hf alone, and no torch."""
    install(session, "core", "hf")
    pytest(session, tests_of("hf"))


def install_everything(session, *also):
    extras = f"segment[{','.join(EXTRAS)}]"
    typing = ("mypy", "scipy-stubs", "types-tabulate", "types-tqdm")
    install(
        session,
        "core[parquet,xlsx]",
        extras,
        "stats[plot]",
        "hf[evaluate,torchmetrics]",
        also=[*typing, *also],
    )


@nox.session
def everything(session):
    """All four with every extra: training runs, the command, the docs, the API and the types."""
    install_everything(session, "-r", "requirements/test.txt")
    pip(session, "--no-deps", "pyctcdecode", "pygtrie")  # it would hold NumPy below 2
    # These files have tests that skip in their own session, for want of a library or a sibling.
    skipping = [*files_with("importorskip", "core"), *files_with('importorskip("tibwer', "stats")]
    elsewhere = ["--ignore=tests/parity", "--ignore=tests/processes"]
    pytest(session, "tests", *elsewhere, tests_of("hf"), *skipping)
    check_types(session)
    build_manual(session)


@nox.session(default=False)
def docs(session):
    """The manual alone, into build/site. `everything` builds it too."""
    install(session, *PACKAGES)
    build_manual(session)


def build_manual(session):
    pip(session, "mkdocs<2", "mkdocs-material", "mkdocstrings[python]")
    session.run("mkdocs", "build", "--strict")


@nox.session(default=False)
def types(session):
    """mypy alone. `everything` runs it too, since it needs the same libraries."""
    install_everything(session)
    check_types(session)


def check_types(session):
    session.run("mypy", "--strict", *(f"packages/tibwer-{package}/src" for package in PACKAGES))


@nox.session
def parity(session):
    """Against tibetan-wer itself."""
    install(session, "core", "segment", "stats", also=[ORACLE, "jiwer"])
    pytest(session, "tests/parity")


def run_main_job(session, *tibwer, flags=(), **options):
    """Run the README's command outside the checkout, and return what it prints."""
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        files = ["predictions.txt", "references.txt"]
        report = session.run(*tibwer, *files, *flags, silent=True, **options)
    if "S/I/D  28 / 1 / 5" not in report:
        session.error(f"unexpected report: {report}")
    return report


@nox.session
def from_git(session):
    """The main job, installed from git at the last commit: with core alone, then with all four."""
    if not (ROOT / ".git").exists():
        session.skip("not a git checkout")
    urls = [f"git+{ROOT.as_uri()}#subdirectory=packages/tibwer-{name}" for name in PACKAGES]
    unoptimised = {"TIBWER_CHECKED": "1", "CFLAGS": "-O0"}  # which compiles in half the time
    pip(session, urls[0], env=unoptimised)
    listed = session.run("python", "-m", "pip", "freeze", silent=True, stderr=None)
    if len(listed.splitlines()) != 2:
        session.error(f"core must need NumPy alone, but these are installed: {listed}")
    run_main_job(session, "tibwer")
    pip(session, *urls[1:], env=unoptimised)
    flags = ["--metric", "ser,tagger", "--ci", "--report", "report.html"]
    if (report := run_main_job(session, "tibwer", flags=flags)).count("(micro rate, ") != 2:
        session.error(f"each metric must have an interval: {report}")
    session.run("python", "-c", "import tibwer_hf")


def install_instrumented(session, flags, compiler="gcc"):
    """Build the compiled distributions from their sdists, with these flags and bounds checks."""
    sources = [sdist(session, package) for package in COMPILED]
    build = {"CC": compiler, "LDSHARED": f"{compiler} -shared", "CFLAGS": flags}
    pip(session, *TEST_TOOLS, *sources, env=build | {"TIBWER_CHECKED": "1"})


SANITIZE = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
# Python itself never frees some memory, and its own allocator would hide overflows.
SANITIZED_RUN = {"ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
SANITIZED = {
    "core": (
        "aligner",
        "general_aligner",
        "locate",
        "marked_references",
        "normalization",
        "quick_routes",
        "segmenters",
    ),
    "segment": ("botok_matcher", "lexicon_cache", "tagger"),
}


@nox.session(default=False)
def sanitize(session):
    """The property tests under AddressSanitizer, UndefinedBehaviorSanitizer and bounds checks."""
    if sys.platform != "linux":
        session.skip("set up for GCC on Linux")
    install_instrumented(session, SANITIZE)
    runtime = session.run("gcc", "-print-file-name=libasan.so", silent=True, external=True)
    files = [f"{tests_of(each)}/test_{name}.py" for each in COMPILED for name in SANITIZED[each]]
    environment = SANITIZED_RUN | {"LD_PRELOAD": runtime.strip(), "TIBWER_DATA": os.devnull}
    pytest(session, "--capture=sys", *files, env=environment)


@nox.session(default=False)
def fuzz(session):
    """Fuzz each target, or those named after --, for three minutes. Needs clang."""
    install_instrumented(session, f"{SANITIZE} -fsanitize=fuzzer-no-link", compiler="clang")
    pip(session, "atheris", "rapidfuzz")
    folder = session.run("python", "-c", "import atheris; print(atheris.path())", silent=True)
    environment = SANITIZED_RUN | {"LD_PRELOAD": f"{folder.strip()}/asan_with_fuzzer.so"}
    for target in session.posargs or ("aligner", "long_pairs", "syllabifier", "words", "files"):
        options = ["-max_total_time=180", f"-artifact_prefix={session.create_tmp()}/"]
        options.append("-entropic_scale_per_exec_time=1")  # favour quick inputs
        session.run("python", "fuzz/targets.py", target, *options, env=environment)
    if not session.posargs:
        session.run("python", "fuzz/general.py", env=environment)


def create_python(session, folder, platform, *packages):
    """Install conda-forge's Python for another platform."""
    create = ["create", "-qy", "-p", folder, f"--platform={platform}", "-c", "conda-forge"]
    session.run("micromamba", *create, *packages, external=True)


@nox.session(default=False)
def neon(session):
    """The NEON path against the plain table, emulated.

    Needs micromamba, and Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
    """
    pip(session, "cython")
    scratch = Path(session.create_tmp()).resolve()
    arm, source = scratch / "arm", scratch / "src"
    if not arm.exists():
        create_python(session, arm, "linux-aarch64", "python=3.13", "numpy")
    shutil.copytree(ROOT / "packages/tibwer-core/src", source, dirs_exist_ok=True)
    compiler = "aarch64-linux-gnu-gcc"
    directives = "boundscheck=False,wraparound=False,cdivision=True"
    flags = ["-shared", "-fPIC", "-O3", "-funroll-loops", "-DPy_LIMITED_API=0x030B0000"]
    for module in source.rglob("*.pyx"):
        session.run("cython", "-3", "-I", source, "-X", directives, module)
        files = [module.with_suffix(".c"), "-o", module.with_suffix(".abi3.so")]
        session.run(compiler, *flags, f"-I{arm}/include/python3.13", *files, external=True)
    python = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", arm / "bin/python"]
    environment = {"PYTHONPATH": str(source), "CC": compiler}
    report = session.run(*python, "fuzz/batches.py", env=environment, external=True, silent=True)
    session.log(report)
    if "neon" not in report:
        session.error("the build has no NEON path")


@nox.session(default=False)
def wine(session):
    """Core and segment, built with MinGW and tested on Windows CPython under Wine.

    Needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64.
    """
    scratch = Path(session.create_tmp()).resolve()
    windows, wheels = scratch / "python", scratch / "wheels"
    for stale in (windows, wheels):
        shutil.rmtree(stale, ignore_errors=True)
    create_python(session, windows, "win-64", "python=3.11")
    for package in COMPILED:
        build_for_windows(session, package, windows, wheels)
    # Only the report's links need stats. pip would leave out what Windows alone depends on.
    wanted = [*wheels.iterdir(), wheel(session, "stats"), *TEST_TOOLS, "colorama"]
    platform = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
    session.run("python", "-m", "pip", "download", "-d", wheels, *platform, *wanted, silent=True)

    # Outside the checkout, since it links to the root folder and a linter would follow that.
    prefix = tempfile.TemporaryDirectory()
    environment = {
        "WINEPREFIX": prefix.name,
        "WINEDEBUG": "-all",
        # Download neither .NET nor a browser. Wine's own C library lacks what NumPy calls.
        "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
        "LC_ALL": "C.UTF-8",  # for file names; the code page is then 1252, as for many users
        "PYTHONUTF8": None,
        "TMPDIR": None,  # so that the tests work on another drive than the checkout's
    }
    options = {"env": environment, "external": True}
    python = ["wine", windows / "python.exe", "-m"]
    try:
        session.run(*python, "ensurepip", silent=True, **options)
        offline = ["--isolated", "--no-index", "--no-compile", *wheels.iterdir()]
        session.run(*python, "pip", "install", *offline, silent=True, **options)
        session.log(run_main_job(session, "wine", windows / "Scripts/tibwer.exe", **options))
        tests = [*map(tests_of, COMPILED), "tests/processes"]
        # Wine cannot hand a redirected file to Python, so the output goes through a pipe.
        pytest = [*python, "pytest", "-q", "-n2", *tests, *session.posargs]
        session.log(session.run(*pytest, silent=True, **options))
    finally:
        session.run("wineserver", "--wait", **options)
        prefix.cleanup()


def build_for_windows(session, package, windows, wheels):
    """Cross-compile a wheel through the package's own setup.py."""
    compiler = "x86_64-w64-mingw32-gcc"
    # GCC cannot align its stack for AVX on Windows, so the assembler must not rely on that.
    flags = ["-DMS_WIN64", "-Wa,-muse-unaligned-vector-move"]
    environment = {
        "CC": shlex.join([compiler, f"-I{windows}/include", *flags]),
        "LDSHARED": shlex.join([compiler, "-shared", "-static-libgcc", f"{windows}/python3.dll"]),
        "_PYTHON_HOST_PLATFORM": "win-amd64",
    }
    built = build_wheel(session, package, wheels, environment)
    pip(session, "wheel")
    with tempfile.TemporaryDirectory() as folder:
        session.run("wheel", "unpack", "-d", folder, built, silent=True)
        for module in Path(folder).rglob("*.abi3.so"):  # setuptools names them for this machine
            module.rename(module.with_suffix("").with_suffix(".pyd"))
        session.run("wheel", "pack", "-d", wheels, *Path(folder).iterdir(), silent=True)


@nox.session(default=False)
def bench(session):
    """Every benchmark, or those named after --."""
    install(session, "core", "segment", "stats", also=["-r", "requirements/bench.txt"])
    names = [
        "alignment",
        "scale",
        "words",
        "resampling",
        "word_quality",
        "command",
        "large_files",
        "recordings",
        "canon",
        "references",
        "report",
        "simulation",
    ]
    for name in session.posargs or names:
        session.run("python", f"benchmarks/{name}.py")
