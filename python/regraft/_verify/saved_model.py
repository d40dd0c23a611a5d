"""SavedModels in TensorFlow."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regraft._verify.program import Signature, Unreadable, Values
from regraft._verify.tensorflow import as_input, find_tensor, numbers_in, open_session, tensor_name

# isort: split
import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import SavedModelLoader

_IN_SESSION = " in a session"


class Program:
    """A model's signatures, whose inputs and outputs are named `signature/name`.

    A server runs them in a session, and TensorFlow 2 rebuilds them from the object graph. A
    rewrite can break either alone, so a model that has an object graph is run both ways.
    """

    def __init__(self, source: Path | bytes, format: str = "savedmodel") -> None:
        try:
            self._loader = SavedModelLoader(str(source))
            meta_graph = self._loader.saved_model.meta_graphs[0]
        except (OSError, IndexError) as error:
            raise Unreadable(str(error)) from error
        tags = list(meta_graph.meta_info_def.tags)
        self._definitions = {
            key: definition
            for key, definition in sorted(meta_graph.signature_def.items())
            if not key.startswith("__saved_model_")
        }
        self._graph = tf.Graph()
        self._saver, _ = self._loader.load_graph(self._graph, tags, clear_devices=True)
        with self._graph.as_default():
            self._session = open_session(1, timeout=0)
            self._loader.restore_variables(self._session, self._saver)
            self._loader.run_init_ops(self._session, tags)

        self._model: Any = None
        if meta_graph.HasField("object_graph_def"):
            tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
            self._model = tf.saved_model.load(str(source), tags)

        self._feeds = self._tensors("inputs")
        self._fetches = self._tensors("outputs")
        self.outputs = list(self._fetches)
        echoes = {name + _IN_SESSION: name for name in self.outputs}
        self.signature = Signature(
            [as_input(name, tensor, tensor.op.name) for name, tensor in self._feeds.items()],
            self.outputs,
            *numbers_in(meta_graph.graph_def),
            echoes={} if self._model is None else echoes,
        )

    def run(self, inputs: Values, outputs: Sequence[str]) -> Values:
        results: Values = {}
        pending = list(outputs)
        for key, definition in self._definitions.items():
            own = {f"{key}/{name}": name for name in definition.outputs}
            names = [name for name in pending if name.removesuffix(_IN_SESSION) in own]
            if not names:
                continue
            pending = [name for name in pending if name not in names]
            arguments = {name: f"{key}/{name}" for name in definition.inputs}
            if lacking := sorted(set(arguments.values()) - inputs.keys()):
                raise ValueError(f"it needs the input '{lacking[0]}'")
            others = self._feeds.keys() - arguments.values()
            results |= self._in_session({n: v for n, v in inputs.items() if n not in others}, names)
            if self._model is not None:
                values = self._call(key, {name: inputs[full] for name, full in arguments.items()})
                results |= {name: values[own[name]].numpy() for name in names if name in own}
        return results | self._in_session(inputs, pending) if pending else results

    def _tensors(self, side: str) -> dict[str, Any]:
        return {
            f"{key}/{name}": self._graph.get_tensor_by_name(info.name)
            for key, definition in self._definitions.items()
            for name, info in sorted(getattr(definition, side).items())
        }

    def _in_session(self, inputs: Values, outputs: Sequence[str]) -> Values:
        found = {
            name: self._fetches.get(name.removesuffix(_IN_SESSION), find_tensor(self._graph, name))
            for name in outputs
        }
        fetches = {name: tensor for name, tensor in found.items() if tensor is not None}
        feeds = {self._feeds.get(name, tensor_name(name)): value for name, value in inputs.items()}
        with self._graph.as_default():
            # Each run starts from the same state.
            self._loader.restore_variables(self._session, self._saver)
            return dict(self._session.run(fetches, feeds))

    def _call(self, key: str, arguments: Values) -> Any:
        function = self._model.signatures[key]
        state = [(variable, variable.read_value()) for variable in function.variables]
        try:
            return function(**{name: tf.constant(value) for name, value in arguments.items()})
        finally:
            for variable, value in state:
                variable.assign(value)
