"""The command: parse the arguments, run the pipeline, render what came of it."""

from tibwer.cli.process import main

__all__ = ["main"]
