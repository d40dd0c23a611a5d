"""Which runtime runs which graph."""

from pathlib import Path

from regraft import _xla_forms
from regraft._errors import Error
from regraft._graphs import Graph, unpack

Source = tuple[Path | bytes, str]
"""A graph and its format."""

_FORMAT_BY_SUFFIX = {
    ".hlo": "hlo",
    ".txt": "hlo",
    ".mlir": "mlir",
    ".mlirbc": "mlir",
    ".onnx": "onnx",
    ".pb": "pb",
    ".pbtxt": "pbtxt",
    ".meta": "meta",
}
# Each is both a module of this package and the extra that installs what it imports.
RUNTIME_BY_FORMAT = {
    "hlo": "jax",
    "onnx": "onnx",
    "pb": "tensorflow",
    "pbtxt": "tensorflow",
    "meta": "tensorflow",
    "savedmodel": "tensorflow",
}


def locate(graph: Graph, format: str | None) -> Source:
    source, format = unpack(graph, format)
    if isinstance(source, Path):
        if not source.exists():
            raise Error(f"cannot read {source}: No such file or directory")
        if source.stem == "saved_model" and source.suffix in (".pb", ".pbtxt"):
            source = source.parent
        suffix = source.suffix.lower()
        if not format and source.name.lower().endswith(".hlo.pb"):
            format = "hlo.pb"
        format = format or ("savedmodel" if source.is_dir() else _FORMAT_BY_SUFFIX.get(suffix))
    if format in ("mlir", "hlo.pb"):
        data = source.read_bytes() if isinstance(source, Path) else source
        return _xla_forms.to_text(format, data), "hlo"
    if format not in RUNTIME_BY_FORMAT:
        known = ", ".join(RUNTIME_BY_FORMAT)
        problem = f"unknown format '{format}'" if format else f"cannot tell the format of {graph!s}"
        raise Error(f"{problem}; the formats are {known}")
    return source, format


def missing_runtime(format: str, error: ImportError) -> str:
    return (
        f"verifying {format} graphs needs its runtime ({error}); "
        f"install it with: pip install 'regraft[{RUNTIME_BY_FORMAT[format]}]'"
    )
