"""KenLM's programs, which pip does not install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from stimuli import InputError
from stimuli.drafts import scratch_in

PROGRAMS = ("lmplz", "build_binary", "query")
_ARCHIVE = (
    "kenlm==0.3.0 --hash=sha256:c4628bb9fb63c8a6f9240035b8b037385cfc404cb72e933cf48878291edac1e8"
)
_BOOST = "libboost-program-options-dev libboost-system-dev libboost-thread-dev libboost-test-dev"


def find_program(name: str, folder: Path) -> str:
    found = shutil.which(name, path=folder) or shutil.which(name)
    if not found:
        raise InputError(f"KenLM's program {name} is not built yet. Run: probe ngram setup")
    return found


def are_built(folder: Path) -> bool:
    return all((folder / name).is_file() for name in PROGRAMS)


def build_programs(folder: Path, archive: str | None = None) -> None:
    for program, package in (("cmake", "cmake"), ("c++", "g++"), ("make", "make")):
        if not shutil.which(program):
            raise _missing(program, package, "cmake")
    with scratch_in(folder) as work:
        shutil.unpack_archive(archive or _download(work), work / "source", "gztar", filter="data")
        source, build = next((work / "source").iterdir()), work / "build"
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DENABLE_INTERPOLATE=OFF"]
        _run("configuring", "cmake", "-S", source, "-B", build, *options)
        jobs = str(min(os.cpu_count() or 1, 8))
        _run("compiling", "cmake", "--build", build, "--parallel", jobs, "--target", *PROGRAMS)
        for name in PROGRAMS:
            if not (folder / name).exists():
                (build / "bin" / name).replace(folder / name)


def _download(work: Path) -> Path:
    """Through pip, so that the user's own index and proxy settings hold."""
    (work / "wanted.txt").write_text(_ARCHIVE)
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "kenlm"]
    _run("downloading", *pip, "-r", work / "wanted.txt", "-d", work)
    return next(work.glob("kenlm*.tar.gz"))


def _run(step: str, *words: str | Path) -> None:
    ended = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if not ended.returncode:
        return
    if step == "configuring" and (
        "NOT find Boost" in ended.stdout or 'provided by "boost' in ended.stdout.lower()
    ):
        raise _missing("Boost", _BOOST, "boost")
    raise InputError(f"{step} KenLM failed:\n" + "\n".join(ended.stdout.splitlines()[-12:]))


def _missing(what: str, debian: str, homebrew: str) -> InputError:
    return InputError(
        f"building KenLM needs {what}. On Debian or Ubuntu: sudo apt install {debian}. "
        f"On macOS: xcode-select --install; brew install {homebrew}"
    )
