"""Has the core read C and C++ with the libclang of the `clang` extra, where that is installed."""

import os
import shutil
import subprocess
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from . import _native

VARIABLE = "LIBCLANG_PATH"


def _flags_for_gcc_headers() -> list[str]:
    """The package has no omp.h, and Clang would not find the C++ library of a GCC that a module has put on the PATH."""
    if not (gcc := shutil.which("gcc")):
        return []
    asked = subprocess.run([gcc, "-print-file-name=crtbegin.o"], capture_output=True, text=True, check=False)
    home = Path(asked.stdout.strip()).parent
    return [f"--gcc-install-dir={home}", f"-idirafter{home / 'include'}"] if home.is_absolute() else []


def use_packaged_libclang() -> None:
    if VARIABLE in os.environ:
        return
    try:
        folder = Path(str(distribution("libclang-ng").locate_file("clang/native")))
    except PackageNotFoundError:
        return
    # The loader takes a path in no other way.
    os.environ[VARIABLE] = str(folder)
    try:
        _native.load_parser([f"-resource-dir={folder / 'resource'}", *_flags_for_gcc_headers()])
    finally:
        del os.environ[VARIABLE]
