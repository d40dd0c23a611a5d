"""Declarative rewrites for XLA HLO, TensorFlow GraphDefs and ONNX."""

from regraft import jax
from regraft._api import Match, Report, Rules, apply, find, load, load_plugin
from regraft._errors import Error
from regraft._functions import function
from regraft._objects import DType, Node
from regraft._refute import Refutation, RuleOutcome, refute
from regraft._verify import Difference, Verification, verify

__all__ = [
    "DType",
    "Difference",
    "Error",
    "Match",
    "Node",
    "Refutation",
    "Report",
    "RuleOutcome",
    "Rules",
    "Verification",
    "apply",
    "find",
    "function",
    "jax",
    "load",
    "load_plugin",
    "refute",
    "verify",
]
