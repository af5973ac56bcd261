"""Size limits, each well above any real model's. Those of a bundle are part of its format."""

from .errors import PackagingError

MAX_FILE_BYTES = 256 << 20
MAX_VOCAB_SIZE = 1 << 21
MAX_TOKEN_BYTES = 65_535
MAX_CONTENT_BYTES = 64 << 20
MAX_MANIFEST_BYTES = 1 << 20
# The engines read no longer one.
MAX_TEMPLATE_CHARACTERS = 200_000

# For a chat template on a few short conversations. Real ones need under a tenth of each.
MAX_RENDER_SECONDS = 3
MAX_RENDER_BYTES = 512 << 20
MAX_PROMPT_CHARACTERS = 100_000


def check_limit(what: str, value: int, limit: int) -> None:
    if value > limit:
        raise PackagingError(
            f"{what} is {value:,}, past the limit of {limit:,}. No real model comes near that: "
            "check that the files and options are the right ones.",
            code="too-large",
        )
