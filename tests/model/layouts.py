"""Scores SmolLM2's greedy extractions in each whitespace layout: `python -m tests.model.layouts`.

torch runs the model, which a software GPU would take an hour to do. The masks come from the built matcher.
"""

import json
import random

import torch
from playwright.sync_api import sync_playwright
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.model.build import REPOSITORY
from tests.support.browser import launch_chromium, serve_folders
from tests.support.bundles import bundle_path
from tests.support.paths import WEB

FACTS = {
    "name": ["Maria Lopez", "Tom Becker", "Aiko Tanaka", "Omar Haddad", "Nina Petrova"],
    "age": range(18, 90),
    "city": ["Lisbon", "Denver", "Osaka", "Nairobi", "Leeds"],
    "product": ["lamp", "kettle", "tent", "keyboard", "ladder"],
    "quantity": range(2, 30),
    "year": range(1990, 2025),
}
SENTENCES = [
    "{name} is {age} years old and lives in {city}.",
    "We met {name}, aged {age}, on a trip to {city}.",
    "Order: {product}, {quantity} pieces, to be shipped to {city}.",
    "In {year}, {name} opened a shop in {city}.",
]
START = """async ([schema, whitespace]) => {
  const { compile, loadBundle } = await import("/dist/index.js");
  globalThis.bundle ??= await loadBundle("/bundle");
  globalThis.matcher = compile(bundle, { schema }, { whitespace }).matcher({ maxTokens: 64 });
  return [...matcher.mask()];
}"""
ADVANCE = "(id) => matcher.accept(id) && !matcher.done && [...matcher.mask()]"


def cases():
    rng = random.Random(0)
    for sentence in SENTENCES * 10:
        facts = {key: rng.choice(values) for key, values in FACTS.items() if f"{{{key}}}" in sentence}
        yield f"Give the {', '.join(facts)} as JSON.\n\n{sentence.format(**facts)}", facts


@torch.inference_mode()
def answer(model, tokenizer, page, prompt, facts, whitespace):
    types = {key: {"type": "string" if isinstance(fact, str) else "integer"} for key, fact in facts.items()}
    schema = {"type": "object", "properties": types, "required": list(facts)}
    messages = [{"role": "user", "content": prompt}]
    ids = tokenizer.encode(
        tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    )
    written, cache, mask = [], None, page.evaluate(START, [schema, whitespace])
    while mask:
        output = model(torch.tensor([written[-1:] or ids]), past_key_values=cache, logits_to_keep=1)
        banned = (torch.tensor(mask)[:, None] >> torch.arange(32) & 1).flatten() == 0
        written.append(int(output.logits[0, -1].masked_fill(banned, -torch.inf).argmax()))
        cache, mask = output.past_key_values, page.evaluate(ADVANCE, written[-1])
    return json.loads(tokenizer.decode(written[:-1])), len(written)


def main():
    model = AutoModelForCausalLM.from_pretrained(REPOSITORY, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY)
    folders = {"/dist": WEB / "dist", "/bundle": bundle_path("smollm2")}
    with serve_folders(folders) as origin, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.goto(origin)
        for whitespace in ("flexible", "spaced", "compact"):
            right, token_count = [], 0
            for prompt, facts in cases():
                value, length = answer(model, tokenizer, page, prompt, facts, whitespace)
                right += [str(value[key]).lower() == str(fact).lower() for key, fact in facts.items()]
                token_count += length
            print(
                f"{whitespace}: {sum(right)} of {len(right)} fields right, in {token_count} tokens",
                flush=True,
            )


if __name__ == "__main__":
    main()
