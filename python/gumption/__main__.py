"""The `gumption` command."""

import signal
import sys

from gumption import _cuda, _native


def main() -> int:
    # The command handles Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if {"cuda", "--device=cuda", "devices"} & set(sys.argv):
        _cuda.prepared("cuda")
    return _native.command(["gumption", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
