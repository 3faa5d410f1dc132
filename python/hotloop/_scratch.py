"""The folder in which this process builds and runs programs."""

import atexit
import os
import shutil
import tempfile

_by_process: dict[int, str] = {}


def folder() -> str:
    if os.getpid() not in _by_process:
        _by_process[os.getpid()] = tempfile.mkdtemp(prefix="hotloop-")
    return _by_process[os.getpid()]


@atexit.register
def _remove() -> None:
    # A forked child inherits this handler, but not its parent's folder.
    if os.getpid() in _by_process:
        shutil.rmtree(folder(), ignore_errors=True)
