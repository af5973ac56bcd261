"""Reads what a model's files state. Nothing here judges between them: that is the audit's job."""
