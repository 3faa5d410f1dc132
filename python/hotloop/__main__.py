"""The `hotloop` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would hold Ctrl-C back until the command returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["hotloop", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
