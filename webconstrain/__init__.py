"""Packages a model's vocabulary and stop tokens for structured generation in the browser."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import PackagingError

if TYPE_CHECKING:
    from .bundle import Bundle
    from .packager import package

__all__ = ["Bundle", "PackagingError", "package"]

# Imported on first use, so that the command line starts at once.
_HOMES = {"Bundle": ".bundle", "package": ".packager"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
