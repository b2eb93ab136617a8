"""Rewrites a float ONNX graph to int8, with scales fixed by calibration.

Fixed scales make a frame's result the same however frames are batched. ONNX Runtime's own quantiser
goes back to floats around every copy and for the history; this one quantises each tensor once,
where it is made, and moves bytes from there on.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from pianobridge.model import FRAMES_AXIS
from pianobridge_models.exporting.rounding import Layer

OUTLIERS = 1e-5  # the share of calibration values that may be clipped at each end
CONTRIB = "com.microsoft"  # the operators that ONNX Runtime adds
MOVERS = ("Reshape", "Slice", "Pad", "Gather")

Feed = dict[str, np.ndarray]


@dataclass(frozen=True)
class Bytes:
    """A uint8 tensor that stands for `scale * (byte - zero)`."""

    name: str
    scale: float
    zero: int


def observe(model: onnx.ModelProto, feeds: Iterable[Feed]) -> dict[str, np.ndarray]:
    """The values that each tensor takes, stacked over the feeds."""
    probe, names = onnx.ModelProto(), [node.output[0] for node in model.graph.node]
    probe.CopyFrom(model)
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options)
    runs = [session.run(names, feed) for feed in feeds]
    return {name: np.stack([run[i] for run in runs]) for i, name in enumerate(names)}


class Rewriter:
    """Builds the new graph backwards from what its outputs need."""

    def __init__(self, model: onnx.ModelProto, feeds: Iterable[Feed], states: Mapping[str, str]):
        self.constants = {c.name: numpy_helper.to_array(c) for c in model.graph.initializer}
        self.makers = {node.output[0]: node for node in model.graph.node}
        self.seen = observe(model, feeds) | {
            name: value[None] for name, value in self.constants.items()
        }
        self.states, self._first_input = states, model.graph.input[0].name
        self.nodes: list[onnx.NodeProto] = []
        self._floats: set[str] = set()
        self._bytes: dict[str, Bytes] = {}

    def floats(self, name: str) -> str:
        node = self.makers.get(name)
        if node is not None and name not in self._floats:
            self._floats.add(name)
            if node.op_type == "Gemm":
                self._linear(node, name)
            else:
                self._lifted(node, [self.floats(source) for source in node.input], name)
        return name

    def bytes(self, name: str) -> Bytes:
        if name not in self._bytes:
            self._bytes[name] = self._quantised(name)
        return self._bytes[name]

    def _quantised(self, name: str) -> Bytes:
        node = self.makers.get(name)
        if name in self.states:
            return self._grid(self.states[name], name)
        if node is not None and node.op_type in MOVERS:
            source = self.bytes(node.input[0])
            fill = [self._constant(np.uint8(source.zero))] if node.op_type == "Pad" else []
            self._lifted(node, [source.name, *node.input[1:], *fill], f"{name}_u8")
            return Bytes(f"{name}_u8", source.scale, source.zero)
        out = self._grid(name, f"{name}_u8")
        if node is None and name in self.constants:
            self.constants[out.name + "_once"] = (
                (self.seen[name] / out.scale + out.zero).round().clip(0, 255).astype(np.uint8)
            )
            frames = self._add("Shape", [self._first_input], end=1)
            shape = self._add("Concat", [frames, self._constant([1, 1])], axis=0)
            self._add("Expand", [out.name + "_once", shape], out.name)
        elif (
            node is not None
            and node.op_type == "Relu"
            and self.makers[node.input[0]].op_type == "Gemm"
        ):
            self._linear(self.makers[node.input[0]], out)  # bytes stop at zero
        elif node is not None and node.op_type == "MatMul":
            self._mixing(node, out)
        else:
            self._add("QuantizeLinear", [self.floats(name), *self._units(out)], out.name)
        return out

    def _linear(self, node: onnx.NodeProto, out: str | Bytes) -> None:
        """Each part of a concatenated input keeps its own scale, folded into the weights."""
        maker = self.makers[node.input[0]]
        names = list(maker.input) if maker.op_type == "Concat" else [node.input[0]]
        parts = [self.bytes(name) for name in names]
        source = (
            self._add("Concat", [p.name for p in parts], axis=-1) if parts[1:] else parts[0].name
        )
        columns = [self.seen[self.states.get(name, name)].shape[-1] for name in names]
        scales, zeros = np.repeat([(part.scale, part.zero) for part in parts], columns, 0).T
        weight, bias = (self.constants[name] for name in node.input[1:])
        layer = Layer.rounded(weight * scales, bias, self.seen[node.input[0]] / scales, zeros)
        if isinstance(out, Bytes):
            self._convolved(source, layer, out, out.name)
        else:
            constants = (
                layer.weight.T,
                np.float32(1),
                layer.step,
                np.uint8(0),
                np.int8(0),
                np.float32(layer.bias * layer.step),
            )
            self._add(
                "MatMulIntegerToFloat",
                [source, *map(self._constant, constants)],
                out,
                domain=CONTRIB,
            )

    def _mixing(self, node: onnx.NodeProto, out: Bytes) -> None:
        """constant @ x, transposed: only a constant on the right is packed once, ahead of time."""
        weight, x = self.constants[node.input[0]], self.bytes(node.input[1])
        values = self.seen[node.input[1]].swapaxes(-1, -2) / x.scale
        layer = Layer.rounded(
            weight * x.scale, np.zeros(len(weight)), values, np.full(weight.shape[1], x.zero)
        )
        turned = self._convolved(self._add("Transpose", [x.name], perm=[0, 2, 1]), layer, out)
        self._add("Transpose", [turned], out.name, perm=[0, 2, 1])

    def _convolved(self, rows: str, layer: Layer, out: Bytes, output: str = "") -> str:
        """From bytes to bytes, a pointwise convolution is ONNX Runtime's fastest kernel."""
        constants = (np.float32(1), np.uint8(0), layer.weight[..., None], layer.step, np.int8(0))
        bias = self._constant(layer.bias.round().astype(np.int32))
        inputs = [rows, *map(self._constant, constants), *self._units(out), bias]
        return self._add("QLinearConv", inputs, output, domain=CONTRIB, channels_last=1)

    def _lifted(self, node: onnx.NodeProto, inputs: list[str], output: str) -> None:
        """Copies a node onto tensors with a leading axis of frames, which convolutions need too."""
        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        if node.op_type == "Reshape":
            inputs[1], attributes = self._constant([0, *self.constants[inputs[1]]]), {}
        elif node.op_type == "Pad":
            inputs[1] = self._constant(
                np.pad(self.constants[inputs[1]].reshape(2, -1), ((0, 0), (1, 0))).ravel()
            )
        elif node.op_type == "Slice":
            inputs[3] = self._constant([axis + (axis >= 0) for axis in self.constants[inputs[3]]])
        elif node.op_type == "Transpose":
            attributes["perm"] = [0, *(axis + 1 for axis in attributes["perm"])]
        elif node.op_type == "Gather":
            attributes["axis"] = attributes.get("axis", 0) + 1
        self._add(node.op_type, inputs, output, **attributes)

    def _grid(self, observed: str, name: str) -> Bytes:
        outliers = 0 if observed in self.constants else OUTLIERS
        low, high = np.quantile(self.seen[observed], [outliers, 1 - outliers]).tolist()
        scale = (max(high, 1e-6) - min(low, 0)) / 255
        return Bytes(name, scale, round(-min(low, 0) / scale))

    def _units(self, tensor: Bytes) -> list[str]:
        return [self._constant(np.float32(tensor.scale)), self._constant(np.uint8(tensor.zero))]

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name

    def _add(self, op: str, inputs: list[str], output: str = "", **more: Any) -> str:
        self.nodes.append(
            helper.make_node(op, inputs, [output or f"made_{len(self.nodes)}"], **more)
        )
        return self.nodes[-1].output[0]


def quantised(
    model: onnx.ModelProto, feeds: Iterable[Feed], states: Mapping[str, str]
) -> onnx.ModelProto:
    """`states` maps an input to the output that comes back through it; both become uint8."""
    rewriter = Rewriter(model, feeds, states)
    out = onnx.ModelProto()
    out.CopyFrom(model)
    for value in out.graph.output:
        if value.name in states.values():
            value.name = rewriter.bytes(value.name).name
            value.type.tensor_type.elem_type = TensorProto.UINT8
        else:
            rewriter.floats(value.name)
    for value in out.graph.input:
        if value.name in states:
            value.type.tensor_type.elem_type = TensorProto.UINT8
    for value in (*out.graph.input, *out.graph.output):
        value.type.tensor_type.shape.dim.insert(
            0, onnx.TensorShapeProto.Dimension(dim_param=FRAMES_AXIS)
        )
    used = {name for node in rewriter.nodes for name in node.input}
    del out.graph.node[:], out.graph.initializer[:], out.graph.value_info[:]
    out.graph.node.extend(rewriter.nodes)
    out.graph.initializer.extend(
        numpy_helper.from_array(v, name) for name, v in rewriter.constants.items() if name in used
    )
    out.opset_import.append(helper.make_opsetid(CONTRIB, 1))
    return out
