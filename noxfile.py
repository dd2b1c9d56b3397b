"""Every check of the repository. Tests run on wheels, each built from its sdist."""

import os
import shutil
import sys
import tarfile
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

_built = set()


def pip(session, *requirements):
    # Compiling torch's sources to bytecode would take longer than the tests that use it.
    session.install("--no-compile", "-c", "requirements/constraints.txt", *requirements)


def npm(session, *arguments):
    """Biome and axe-core check the report. Without npm, those checks are left out."""
    if shutil.which("npm"):
        session.run("npm", *arguments, external=True)
    else:
        session.warn("npm is not installed, so the report's script is not fully checked")


def wheel(session, package):
    """Build a distribution into dist/, once in a run."""
    if package not in _built:
        for stale in DIST.glob(f"tibwer_{package}-*"):
            stale.unlink()
        pip(session, "build")
        source = f"packages/tibwer-{package}"
        session.run("python", "-m", "build", "--outdir", str(DIST), source, silent=True)
        _built.add(package)
    return next(DIST.glob(f"tibwer_{package}-*.whl"))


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


@nox.session(python=["3.11", "3.12", "3.13"])
def core(session):
    """Core alone, with the slower tests that start processes."""
    install(session, "core")
    pytest(session, tests_of("core"), "tests/processes")


@nox.session(python="3.11")
def lowest_numpy(session):
    install(session, "core", also=[LOWEST_NUMPY])
    pytest(session, tests_of("core"), "-k", "not aligner")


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
    install_everything(session, "accelerate", "dask[dataframe,distributed]")
    needs_torch_or_pandas = [
        f"{tests_of('core')}/test_{name}.py" for name in ("arguments", "result")
    ]
    elsewhere = ["--ignore=tests/parity", "--ignore=tests/processes"]
    pytest(session, "tests", *elsewhere, tests_of("hf"), *needs_torch_or_pandas)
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


@nox.session
def from_git(session):
    """The main job outside the checkout, with all four installed from git, at the last commit."""
    if not (ROOT / ".git").exists():
        session.skip("not a git checkout")
    urls = [f"git+{ROOT.as_uri()}#subdirectory=packages/tibwer-{name}" for name in PACKAGES]
    session.install("--no-compile", *urls)
    folder = shutil.copytree(ROOT / "examples", session.create_tmp(), dirs_exist_ok=True)
    flags = ["--metric", "ser,tagger", "--ci", "--report", "report.html"]
    with session.chdir(folder):
        report = session.run("tibwer", "predictions.txt", "references.txt", *flags, silent=True)
        session.run("python", "-c", "import tibwer_hf")
    if "S/I/D  28 / 1 / 5" not in report or report.count("95% CI") != 2:
        session.error(f"unexpected report: {report}")


def install_instrumented(session, flags, compiler="gcc"):
    """Build the compiled distributions from their sdists, with these flags and bounds checks."""
    sources = []
    for package in COMPILED:
        wheel(session, package)
        with tarfile.open(next(DIST.glob(f"tibwer_{package}-*.tar.gz"))) as archive:
            archive.extractall(session.create_tmp(), filter="data")
            sources.append(Path(session.create_tmp(), archive.getnames()[0]).resolve())
    build = {"CC": compiler, "LDSHARED": f"{compiler} -shared", "CFLAGS": flags}
    session.install(*TEST_TOOLS, *sources, env=build | {"TIBWER_CHECKED": "1"})


SANITIZE = "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
# Python itself never frees some memory, and its own allocator would hide overflows.
SANITIZED_RUN = {"ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}


@nox.session
def sanitize(session):
    """The property tests under AddressSanitizer, UndefinedBehaviorSanitizer and bounds checks."""
    if sys.platform != "linux":
        session.skip("set up for GCC on Linux")
    install_instrumented(session, SANITIZE)
    runtime = session.run("gcc", "-print-file-name=libasan.so", silent=True, external=True)
    names = ("aligner", "general_aligner", "marked_references", "segmenters")
    files = [f"{tests_of('core')}/test_{name}.py" for name in names]
    files += [
        f"{tests_of('segment')}/test_{name}.py"
        for name in ("botok_matcher", "lexicon_cache", "tagger")
    ]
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


@nox.session(default=False)
def neon(session):
    """The NEON path against the plain table, emulated.

    Needs micromamba, and Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
    """
    pip(session, "cython")
    scratch = Path(session.create_tmp()).resolve()
    arm, source = scratch / "arm", scratch / "src"
    if not arm.exists():
        create = ["create", "-qy", "-p", arm, "--platform=linux-aarch64", "-c", "conda-forge"]
        session.run("micromamba", *create, "python=3.13", "numpy", external=True)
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
def bench(session):
    """Every benchmark, or those named after --."""
    install(session, "core", "segment", "stats", also=[ORACLE, "jiwer", "edlib", "playwright"])
    names = [
        "alignment",
        "scale",
        "words",
        "resampling",
        "word_quality",
        "command",
        "large_files",
        "recordings",
        "references",
        "report",
        "simulation",
    ]
    for name in session.posargs or names:
        session.run("python", f"benchmarks/{name}.py")
