"""A reader for each tokenizer format. All of them yield a `Vocabulary`."""
