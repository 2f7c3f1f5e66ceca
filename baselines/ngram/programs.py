"""KenLM's programs, which pip does not install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from stimuli import InputError
from stimuli.drafts import scratch_in

PROGRAMS = ("lmplz", "build_binary", "query")
TRAINING_NEEDS = (
    "Training needs Boost. On Debian or Ubuntu: sudo apt install libboost-program-options-dev "
    "libboost-thread-dev. On macOS: brew install boost. Then run: probe ngram setup"
)
_ARCHIVE = (
    "kenlm==0.3.0 --hash=sha256:c4628bb9fb63c8a6f9240035b8b037385cfc404cb72e933cf48878291edac1e8"
)
# KenLM's own recipe wants Boost for every program, and a part of it that is gone since 1.89.
_RECIPE = """
cmake_minimum_required(VERSION 3.15)
project(kenlm C CXX)
set(CMAKE_CXX_STANDARD 14)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include_directories(.)
add_compile_definitions(KENLM_MAX_ORDER=6)
find_package(Threads REQUIRED)

function(library name)
  file(GLOB sources ${ARGN})
  list(FILTER sources EXCLUDE REGEX "_(main|test)[.]cc$")
  add_library(${name} STATIC ${sources})
endfunction()

function(read_compressed package flag)
  find_package(${package})
  if(${package}_FOUND)
    target_compile_definitions(scoring PRIVATE ${flag})
    target_link_libraries(scoring ${package}::${package})
  endif()
endfunction()

library(scoring lm/*.cc util/*.cc util/double-conversion/*.cc)
target_link_libraries(scoring Threads::Threads)
read_compressed(ZLIB HAVE_ZLIB)
read_compressed(BZip2 HAVE_BZLIB)
read_compressed(LibLZMA HAVE_XZLIB)
foreach(program query build_binary)
  add_executable(${program} lm/${program}_main.cc)
  target_link_libraries(${program} scoring)
endforeach()

find_package(Boost COMPONENTS program_options thread)
if(Boost_FOUND)
  library(training lm/builder/*.cc lm/common/*.cc util/stream/*.cc)
  target_link_libraries(training scoring Boost::program_options Boost::thread)
  add_executable(lmplz lm/builder/lmplz_main.cc)
  target_link_libraries(lmplz training)
  # conda keeps a newer C++ library beside its Boost, which needs it.
  target_link_directories(lmplz PRIVATE $<TARGET_FILE_DIR:Boost::thread>)
endif()
"""


def find_program(name: str, folder: Path) -> str:
    if found := shutil.which(name, path=folder) or shutil.which(name):
        return found
    remedy = TRAINING_NEEDS if (folder / "query").is_file() else "Run: probe ngram setup"
    raise InputError(f"KenLM's program {name} is not built yet. {remedy}")


def are_built(folder: Path) -> bool:
    return all((folder / name).is_file() for name in PROGRAMS)


def build_programs(folder: Path, archive: str | None = None) -> None:
    """Where there is no Boost, all but lmplz, which only training needs."""
    for program, package in (("cmake", "cmake"), ("c++", "g++"), ("make", "make")):
        if not shutil.which(program):
            raise InputError(
                f"building KenLM needs {program}. On Debian or Ubuntu: sudo apt install {package}. "
                "On macOS: xcode-select --install; brew install cmake"
            )
    with scratch_in(folder) as work:
        shutil.unpack_archive(archive or _download(work), work / "source", "gztar", filter="data")
        source, build = next((work / "source").iterdir()), work / "build"
        (source / "CMakeLists.txt").write_text(_RECIPE)
        _run("configuring", "cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release")
        _run("compiling", "cmake", "--build", build, "--parallel", str(min(os.cpu_count() or 1, 8)))
        for built in (build / "bin").iterdir():
            if not (folder / built.name).exists():
                built.replace(folder / built.name)


def _download(work: Path) -> Path:
    """Through pip, so that the user's own index and proxy settings hold."""
    (work / "wanted.txt").write_text(_ARCHIVE)
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "kenlm"]
    _run("downloading", *pip, "-r", work / "wanted.txt", "-d", work)
    return next(work.glob("kenlm*.tar.gz"))


def _run(step: str, *words: str | Path) -> None:
    ended = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if ended.returncode:
        raise InputError(f"{step} KenLM failed:\n" + "\n".join(ended.stdout.splitlines()[-12:]))
