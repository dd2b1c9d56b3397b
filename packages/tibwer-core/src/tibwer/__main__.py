"""Starts the command in a process of its own."""

import gc
import sys


def run() -> None:
    """Run the command and exit.

    The collector would search the loaded modules for garbage, as they load and again on exit. That
    is a fifth of the time of a small job, and they hold none.
    """
    gc.disable()
    from tibwer.cli import main

    gc.freeze()
    gc.set_threshold(100_000)  # a large file makes millions of objects, and hardly any garbage
    gc.enable()
    sys.exit(main())


if __name__ == "__main__":
    run()
