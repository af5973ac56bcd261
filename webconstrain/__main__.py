"""Runs the command line as `python -m webconstrain`."""

from .cli import main

main()
