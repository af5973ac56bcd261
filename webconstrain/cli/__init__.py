"""The command line, and what it prints."""

from .commands import app, main

__all__ = ["app", "main"]
