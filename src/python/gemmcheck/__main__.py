"""The `gemmcheck` command."""

import os
import signal
import sys

from gemmcheck._program import get_program_path


def main() -> None:
    # Python ignores these signals, which exec() would pass on.
    for signal_number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(signal_number, signal.SIG_DFL)
    # The commands in reports start with argv[0].
    name = "gemmcheck" if __name__ == "__main__" else sys.argv[0]
    os.execv(get_program_path(), [name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
