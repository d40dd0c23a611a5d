"""Declarative rewrites for XLA HLO, TensorFlow GraphDefs and ONNX."""

from regraft._errors import Error
from regraft._verify import Difference, Verification, verify

__all__ = ["Difference", "Error", "Verification", "verify"]
