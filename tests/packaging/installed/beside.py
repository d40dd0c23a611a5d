"""Usage: beside.py RUNTIME FIRST. Uses Regraft's protobuf and the runtime's in turn."""

import sys

GRAPH = b'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'


def use_regraft():
    import regraft

    assert [match.root for match in regraft.find("Placeholder()", GRAPH, format="pbtxt")] == ["x"]


def use_onnx():
    import onnx
    import onnxruntime

    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float x) => (float y) { y = Neg(x) }'
    )
    assert onnxruntime.InferenceSession(model.SerializeToString()).get_inputs()[0].name == "x"


def use_tf():
    import tensorflow as tf

    assert tf.function(lambda x: -x)(tf.constant(1)) == -1


def use_xla():
    import jax

    assert jax.jit(lambda x: -x)(1) == -1


runtime, first = sys.argv[1:]
uses = [use_regraft, {"onnx": use_onnx, "tf": use_tf, "xla": use_xla}[runtime]]
for use in 2 * (uses if first == "regraft" else uses[::-1]):
    use()
