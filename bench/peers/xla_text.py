"""Parses and prints an HLO module with XLA: INPUT. Start-up and file access are not timed."""

import json
import sys
import time
from pathlib import Path

from jaxlib import _hlo

if __name__ == "__main__":
    text = Path(sys.argv[1]).read_text(encoding="utf-8")
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    times = []
    for _ in range(3):
        start = time.process_time()
        module = _hlo.hlo_module_from_text(text)
        module.to_string(options)
        times.append(time.process_time() - start)
        instructions = sum(len(computation.instructions()) for computation in module.computations())
        del module
    print(json.dumps({"seconds": min(times), "nodes": instructions}))
