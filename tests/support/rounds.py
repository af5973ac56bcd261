"""How long a property test runs. web/test/support/rounds.ts is its twin."""

import math
import os


def rounds(full_count):
    """A fifth of the count, unless ROUND_SCALE gives another share. `make test-all` sets it to 1."""
    return math.ceil(full_count * float(os.environ.get("ROUND_SCALE") or 0.2))
