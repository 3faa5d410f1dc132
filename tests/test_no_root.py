"""The wheel and its `clang` extra, beside nothing but GCC."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXTRA = Path(__file__).parent.parent / ".tools/clang-extra"
PROGRAM = """#include <cmath>
#include <cstdio>
#include <omp.h>
#include <vector>
int main() {
    std::vector<double> a(5000);
    for (size_t i = 0; i < a.size(); i++) a[i] = std::sqrt(i + 1.0);
    std::printf("%.6f\\n", a[77]);
}
"""
SCRIPT = """import hotloop, os
model = hotloop.model("a.cpp")
assert "LIBCLANG_PATH" not in os.environ
print(*{line.split(maxsplit=5)[-1] for line in open("/proc/self/maps")}, sep="")
"""

pytestmark = pytest.mark.skipif(not EXTRA.is_dir(), reason="scripts/test.sh installs the `clang` extra")


def test_the_cpu_path_needs_no_system_package_but_gcc(tmp_path):
    (tmp_path / "a.cpp").write_text(PROGRAM)
    (tmp_path / "bin").mkdir()
    for tool in ["gcc", "g++", "as", "ld"]:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool, path=os.defpath))
    environment = {**os.environ, "PATH": str(tmp_path / "bin"), "PYTHONPATH": str(EXTRA)}

    def python(*args):
        done = subprocess.run([sys.executable, *args], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    libraries = python("-c", SCRIPT).splitlines()
    assert [Path(it).parent.name for it in libraries if "libclang" in it] == ["native"]
    assert [Path(it).parent.name for it in libraries if "libisl" in it] == ["hotloop.libs"]
    python("-m", "hotloop", "optimize", "a.cpp", "--function", "main", "--budget", "1")
    designs = json.loads((tmp_path / "hotloop-out/result.json").read_text())["designs"]
    assert [(it["name"], it["status"]) for it in designs] == [("original", "verified"), ("cpu-openmp", "verified")]
