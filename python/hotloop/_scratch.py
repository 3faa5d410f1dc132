"""The folder in which this process builds and runs programs."""

import atexit
import functools
import os
import shutil
import tempfile


@functools.cache
def folder() -> str:
    path, owner = tempfile.mkdtemp(prefix="hotloop-"), os.getpid()
    # A forked child inherits the handler, but not the folder.
    atexit.register(lambda: shutil.rmtree(path, ignore_errors=True) if os.getpid() == owner else None)
    return path
