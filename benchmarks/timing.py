"""Running commands under a clock, and printing the figures."""

import argparse
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))
TIME_LIMIT = 600

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    errors: str
    seconds: float
    peak_megabytes: float
    """Of the largest single process that the command was or waited for."""
    processor_seconds: float


def run(command: Command, folder: Path, environment: Mapping[str, str] | None = None) -> Run:
    """`environment` adds to the inherited one, with hotloop's cache off. A command is killed after TIME_LIMIT."""
    variables = {**os.environ, "HOTLOOP_CACHE": "off", **(environment or {})}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
        except OSError as error:
            return Run(127, "", str(error), 0, 0, 0)
        watchdog = threading.Timer(TIME_LIMIT, os.kill, [process.pid, signal.SIGKILL])
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        watchdog.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        texts = [file.read().decode(errors="replace") for file in (output, errors)]
        busy = usage.ru_utime + usage.ru_stime
        return Run(process.returncode, texts[0], texts[1], seconds, usage.ru_maxrss / 1024, busy)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def common_options(description: str | None, repeats: int | None = 5) -> argparse.ArgumentParser:
    def binary(text: str) -> Path:
        if not Path(text).is_file():
            raise argparse.ArgumentTypeError(f"{text} does not exist: build it with `cargo build --release`")
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=description)
    default = str(ROOT / "target/release/hotloop")
    parser.add_argument("--hotloop", type=binary, default=default, help="the binary (default: the release build)")
    if repeats is not None:
        parser.add_argument(
            "--repeats", type=positive, default=repeats, help=f"timed runs of each program (default: {repeats})"
        )
    return parser


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    versions = [run([compiler, "-dumpversion"], ROOT).output.strip() for compiler in ("gcc", "clang-19")]
    return f"{model[1] if model else platform.machine()}, {CORES} threads, GCC {versions[0]}, Clang {versions[1]}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print(f"| {' | '.join(row)} |")
    print()
