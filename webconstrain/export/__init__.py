"""Writes a model as the ONNX file that runs fastest on a browser's CPU."""

from .folder import export_model

__all__ = ["export_model"]
