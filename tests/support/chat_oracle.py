"""The oracle of web/test/chat: reads a JSON list of cases, and writes what transformers renders for each."""

import json
import sys
from typing import Any

from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast


def render(tokenizer: PreTrainedTokenizerFast, case: dict[str, Any]) -> dict[str, str]:
    try:
        return {"text": str(tokenizer.apply_chat_template(tokenize=False, **case))}
    except Exception as error:
        return {"error": str(error)}


def main() -> None:
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(models.BPE()), bos_token="<s>", eos_token="</s>"
    )
    json.dump([render(tokenizer, case) for case in json.load(sys.stdin.buffer)], sys.stdout)


if __name__ == "__main__":
    main()
