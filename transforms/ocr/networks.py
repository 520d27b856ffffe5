"""PaddleOCR's two networks, from the files that the rapidocr package brings, on one core each."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from kesou.transforms.ocr.model import RECOGNISER

# Narrower layers gain less from integers than the conversions cost.
MIN_QUANTISED_CHANNELS = 96
# Seven bits, since processors without VNNI overflow on eight.
MAX_WEIGHT = 63


@cache
def network(name: str) -> onnxruntime.InferenceSession:
    model = onnx.load(str(distribution("rapidocr").locate_file(f"rapidocr/models/{name}.onnx")))
    if name == RECOGNISER:
        _quantise(model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # A plan for each width of line would only hold memory.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = name == RECOGNISER  # the detector's memory is large, and needed only briefly
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _quantise(model: onnx.ModelProto) -> None:
    """Do the 1×1 convolutions, which are most of the work, as products of 8-bit matrices."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    aliases: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        for at, name in enumerate(node.input):
            node.input[at] = aliases.get(name, name)
        if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
            aliases[node.output[0]] = node.input[0]
            continue
        shape = tuple(weights[node.input[1]].dims) if node.op_type == "Conv" and node.input[1] in weights else ()
        if shape[2:] != (1, 1) or min(shape[:2]) < MIN_QUANTISED_CHANNELS or len(node.input) > 2:
            nodes.append(node)
            continue
        matrix = numpy_helper.to_array(weights[node.input[1]])[:, :, 0, 0].T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / MAX_WEIGHT
        out = node.output[0]
        graph.initializer.append(numpy_helper.from_array(np.round(matrix / scales).astype(np.int8), f"{out}.weights"))
        graph.initializer.append(numpy_helper.from_array(scales.astype(np.float32), f"{out}.scales"))
        nodes += [
            helper.make_node("Transpose", [node.input[0]], [f"{out}.rows"], perm=[0, 2, 3, 1]),
            helper.make_node(
                "DynamicQuantizeMatMul",
                [f"{out}.rows", f"{out}.weights", f"{out}.scales"],
                [f"{out}.product"],
                domain="com.microsoft",
            ),
            helper.make_node("Transpose", [f"{out}.product"], [out], perm=[0, 3, 1, 2]),
        ]
    kept = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:]
    graph.node.extend(kept)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
