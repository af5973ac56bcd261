"""The bundle: its manifest, its payload, and how the two are stored."""

from .bundle import Bundle

__all__ = ["Bundle"]
