"""Where the built JavaScript is: inside an installed package, or where `make build` puts it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (PACKAGE / "static").is_dir()
RUNTIME: Path = PACKAGE / "static/runtime" if _INSTALLED else PACKAGE.parent / "web/dist"
DEMO: Path = PACKAGE / "static/demo" if _INSTALLED else PACKAGE.parent / "web/demo/dist"
