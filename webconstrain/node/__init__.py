"""Runs the built library in Node."""

from .process import CommandFailure, Json, Node

__all__ = ["CommandFailure", "Json", "Node"]
