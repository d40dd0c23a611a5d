"""HLO modules in the XLA of JAX, whose private interfaces change from release to release."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import jax
import numpy as np
from jaxlib import _hlo, _jax, _xla, xla_client
from jaxlib.cpu import _lapack

from regraft._errors import Error
from regraft._verify.hlo_module import ELIDED, Module, integers_in
from regraft._verify.program import Input, Signature, Unreadable, Values

_MAX_DEVICES = 256
_BEFORE_SCHEDULING = 0
_SHORT_LITERAL = 80


class Program:
    """A module compiled for as many CPU devices as it names.

    A module that still has its sharding annotations goes through the SPMD partitioner and gets
    shards of one global input. Any other is the program of each device, and each device gets
    different numbers, along a leading axis. Results have such an axis too. With one device,
    neither has.
    """

    def __init__(self, source: Path | bytes, format: str = "hlo") -> None:
        try:
            data = source.read_bytes() if isinstance(source, Path) else source
            module = Module.parse(data.decode("utf-8-sig"))
        except (OSError, RuntimeError, ValueError) as error:
            raise Unreadable(str(error)) from error
        if ELIDED in module.text:
            raise Unreadable("it has `{...}` constants, whose values the dump left out")
        grid = device_grid(module)
        if math.prod(grid) > _MAX_DEVICES:
            raise Unreadable(f"it needs more than {_MAX_DEVICES} devices")
        # A client of our own, since JAX's fixes its number of devices when it starts.
        client = xla_client.make_cpu_client(num_devices=math.prod(grid))
        self._devices = tuple(client.devices())

        shardy = "xla.sdy." in module.text
        annotated = shardy or re.search(r'custom_call_target="(Sharding|SPMD\w+)"', module.text)
        scheduled = "is_scheduled=true" in module.header
        self._unpartitioned = grid[1] > 1 and bool(annotated) and not scheduled
        options = _jax.CompileOptions()
        options.num_replicas, options.num_partitions = grid
        options.device_assignment = _jax.DeviceAssignment.create(
            np.arange(len(self._devices)).reshape(grid)
        )
        # Or XLA would drop a round trip through a narrower float.
        options.env_option_overrides = [("xla_allow_excess_precision", False)]
        build = options.executable_build_options
        build.use_spmd_partitioning = grid[1] > 1
        build.use_shardy_partitioner = shardy
        build.debug_options.xla_backend_optimization_level = 0
        if not self._unpartitioned:
            build.debug_options.xla_disable_hlo_passes = "spmd-partitioner"

        optimised = scheduled and any(
            instruction.opcode in ("fusion", "bitcast") for instruction in module.instructions()
        )
        proto = _serialise(module.text if optimised else _for_importer(module))
        signature = _hlo.XlaComputation(proto).program_shape()
        shapes = [leaf for shape in signature.parameter_shapes() for leaf in _leaves(shape)]
        count = len(self._devices)
        leading = () if self._unpartitioned or count == 1 else (count,)
        self._parameters = [_as_input(f"parameter{i}", s, leading) for i, s in enumerate(shapes)]
        results = _leaves(signature.result_shape())
        self.outputs = [f"result{i}" for i in range(len(results))]
        self._tokens = {f"result{i}" for i, shape in enumerate(results) if shape.is_token()}
        self.signature = Signature(
            self._parameters,
            self.outputs,
            _constants(module),
            nesting=_nesting(signature.result_shape()),
        )

        _lapack.initialize()
        # jaxlib compiles only MLIR, and an optimised module depends on layouts that the importer
        # drops. A stand-in is compiled instead, and a hook swaps the module in before scheduling.
        mlir = _jax.mlir.hlo_to_stablehlo(_serialise(_stand_in(signature)) if optimised else proto)
        _xla.register_xla_transform(
            __name__, _BEFORE_SCHEDULING, lambda _: proto if optimised else None
        )
        try:
            self._executable = client.compile_and_load(
                mlir, _jax.DeviceList(self._devices), options
            )
        finally:
            _xla.clear_xla_transform(__name__, _BEFORE_SCHEDULING)

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        names = [one.name for one in self._parameters]
        if inputs.keys() != set(names):
            raise Error(f"it takes {', '.join(names) or 'nothing'}, not {', '.join(inputs)}")
        for one in self._parameters:
            # XLA checks no more than the number of bytes.
            value = inputs[one.name]
            if (value.dtype, value.shape) != (one.dtype, one.shape):
                raise Error(
                    f"{one.name} is {one.dtype}{list(one.shape or ())},"
                    f" not {value.dtype}{list(value.shape)}"
                )
        with jax.enable_x64():
            arguments = [self._place(i, inputs[name]) for i, name in enumerate(names)]
            results = self._executable.execute_sharded(arguments)
            arrays = results.disassemble_into_single_device_arrays()
            by_name = dict(zip(self.outputs, arrays, strict=True))
            return {name: self._fetch(name, by_name[name]) for name in outputs if name in by_name}

    def _fetch(self, name: str, shards: list[Any]) -> Any:
        if name in self._tokens:
            jax.block_until_ready(shards)
            return None
        return np.array(shards if len(shards) > 1 else shards[0])

    def _place(self, index: int, value: Any) -> Any:
        if self._unpartitioned:
            shards = self._executable.get_parameter_shardings()[index]
            return jax.device_put(value, _jax.GSPMDSharding(self._devices, shards))
        parts = value if len(self._devices) > 1 else [value]
        each = [jax.device_put(*pair) for pair in zip(parts, self._devices, strict=True)]
        anywhere = _jax.GSPMDSharding(self._devices, _hlo.HloSharding.replicate())
        return jax.make_array_from_single_device_arrays(each[0].shape, anywhere, each)


def _as_input(name: str, shape: _hlo.Shape, leading: tuple[int, ...]) -> Input:
    if shape.is_token():  # JAX passes one as an empty array.
        return Input(name, np.dtype(bool), (*leading, 0))
    return Input(name, shape.numpy_dtype(), (*leading, *shape.dimensions()))


def _constants(module: Module) -> frozenset[float]:
    literals = (one.literal for one in module.instructions() if one.opcode == "constant")
    return frozenset(
        int(number) if number.lstrip("-").isdigit() else float(number)
        for literal in literals
        if len(literal) <= _SHORT_LITERAL
        for number in re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", literal)
    )


def _nesting(shape: _hlo.Shape) -> str:
    return f"({', '.join(map(_nesting, shape.tuple_shapes()))})" if shape.is_tuple() else "array"


def device_grid(module: Module) -> tuple[int, int]:
    """(replicas, partitions): the header's, or else what the collectives imply."""
    grid = [module.count("replica_count"), module.count("num_partitions")]
    if grid == [1, 1]:
        for collective in module.instructions():
            axis = int("channel_id" in collective.attributes)
            if "replica_groups" in collective.attributes:
                grid[axis] = max(grid[axis], sum(map(len, module.groups(collective))))
            for device in integers_in(collective.attributes.get("source_target_pairs", "")):
                grid[axis] = max(grid[axis], device + 1)
    return grid[0], grid[1]


def _for_importer(module: Module) -> str:
    """The module, with the three things XLA's importer mishandles spelled another way.

    Mesh groups and empty all-to-all groups become lists, and a tuple all-to-all within groups of
    one device becomes the tuple of its operand.
    """
    text = module.text
    for collective in module.instructions():
        spelling = collective.attributes.get("replica_groups")
        if spelling is None:
            continue
        groups, exchange = module.groups(collective), collective.opcode == "all-to-all"
        start = text.index(f"%{collective.name} = ")
        end = text.index("\n", start)
        line = text[start:end]
        alone = len(collective.operands) == len(groups[0]) == 1
        if exchange and alone and collective.shape.startswith("("):
            line = f"%{collective.name} = {collective.shape} tuple(%{collective.operands[0]})"
        elif spelling.startswith("mesh") or (exchange and spelling == "{}"):
            explicit = str(groups).replace("[", "{").replace("]", "}")
            line = line.replace(f"replica_groups={spelling}", f"replica_groups={explicit}", 1)
        text = text[:start] + line + text[end:]
    return text


def _serialise(text: str) -> bytes:
    return bytes(_hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto())


def _stand_in(signature: _hlo.ProgramShape) -> str:
    """A module with this signature whose results are unspecified."""
    inputs, outputs = signature.parameter_shapes(), _leaves(signature.result_shape())
    lines = [f"p{i} = {shape} parameter({i})" for i, shape in enumerate(inputs)]
    for i, shape in enumerate(outputs):
        if shape.is_token():
            lines.append(f"r{i} = token[] after-all()")
            continue
        lines.append(f"zero{i} = {str(shape).partition('[')[0]}[] convert(pred[] constant(false))")
        lines.append(f"r{i} = {shape} broadcast(zero{i}), dimensions={{}}")
    if signature.result_shape().is_tuple():
        lines.append(f"all = tuple({', '.join(f'r{i}' for i in range(len(outputs)))})")
    return "HloModule stand_in ENTRY main {\n" + "\n".join(lines) + "\n}"


def _leaves(shape: _hlo.Shape) -> list[_hlo.Shape]:
    if not shape.is_tuple():
        return [shape]
    return [leaf for element in shape.tuple_shapes() for leaf in _leaves(element)]
