"""MLIR modules.

chain  SIZE nodes, with the patterns of four.pdll in front
"""

import subprocess
import sys
from pathlib import Path

from bench.graphs.blocks import chain

TENSOR = "tensor<?x8xf32>"


def chain_module(nodes: int) -> str:
    lines: list[str] = []

    def op(name: str, *inputs: str, **_: object) -> str:
        result, operands = f"v{len(lines)}", ", ".join(f"%{value}" for value in inputs)
        types = ", ".join([TENSOR] * len(inputs))
        lines.append(f'%{result} = "g.{name}"({operands}) : ({types}) -> {TENSOR}')
        return result

    y = chain(op, nodes, lambda _: ("w", "b"))
    source = Path(__file__).parents[1] / "peers" / "four.pdll"
    patterns = subprocess.check_output(["mlir-pdll-19", "-x", "mlir", str(source)], text=True)
    patterns = subprocess.check_output(["mlir-opt-19"], input=patterns, text=True)
    arguments = ", ".join(f"%{name}: {TENSOR}" for name in ("x", "w", "b", "sqrt2", "one", "half"))
    head = [patterns.replace("module {", "module @patterns {", 1), "module @ir {"]
    head.append(f"func.func @f({arguments}) -> {TENSOR} {{")
    return "\n".join([*head, *lines, f"return %{y} : {TENSOR}", "}}\n"])


if __name__ == "__main__":
    Path(sys.argv[3]).write_text(chain_module(int(sys.argv[2])), encoding="utf-8")
