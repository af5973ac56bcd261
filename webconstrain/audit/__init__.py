"""Holds a model's files against each other, decides where they differ, and reports it. It changes none."""
