"""The command. Nothing outside this folder prints or exits."""

from tibwer.cli.command import main

__all__ = ["main"]
