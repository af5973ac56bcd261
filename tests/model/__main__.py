"""Builds test models from a shell and prints their folders."""

import argparse
import os
import sys

from tests.model.build import MODELS, build_model
from tests.model.toolchain import MissingToolchain

parser = argparse.ArgumentParser(prog="python -m tests.model", description=__doc__)
parser.add_argument("names", nargs="+", choices=MODELS)
try:
    for name in parser.parse_args().names:
        print(build_model(name))
except MissingToolchain as error:
    print(f"Skipped: {error}", file=sys.stderr)
    sys.exit(1 if os.environ.get("CI") else 0)
