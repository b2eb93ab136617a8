"""A windowed network in ONNX: any number of log-mel frames in, its piano rolls out."""

import copy
import logging
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from pianobridge.windowed.mel import BANDS
from pianobridge_models.exporting.graph import traced, with_settings
from pianobridge_models.systems.windowed import Windowed


class ExportedLstm(nn.Module):
    """One ONNX operator. Traced as it is, a BiLSTM would be fixed to its example's length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()

        def both_ways(name: str) -> Tensor:
            ways = torch.stack([lstm.get_parameter(name + way) for way in ("", "_reverse")])
            opening, forget, cell, output = ways.detach().chunk(4, 1)
            return torch.cat([opening, output, forget, cell], 1)

        biases = torch.cat([both_ways("bias_ih_l0"), both_ways("bias_hh_l0")], 1)
        self.weights = nn.ParameterList(
            [both_ways("weight_ih_l0"), both_ways("weight_hh_l0"), biases]
        )
        self.size = lstm.hidden_size

    def forward(self, x: Tensor) -> tuple[Tensor]:
        frames = torch.onnx.ops.symbolic(
            "LSTM",
            [x.transpose(0, 1), *self.weights],
            {"direction": "bidirectional", "hidden_size": self.size},
            dtype=x.dtype,
            shape=(x.shape[1], 2, 1, self.size),
        )
        return (frames.flatten(1)[None],)


class Window(nn.Module):
    def __init__(self, network: Windowed) -> None:
        super().__init__()
        self.network = network

    def forward(self, mel: Tensor) -> dict[str, Tensor]:
        return self.network.rolls(mel)


def window_model(network: Windowed, int8: bool) -> onnx.ModelProto:
    window, mel = Window(copy.deepcopy(network)).eval(), torch.zeros(50, BANDS)
    names = list(window(mel))
    for name, layer in network.named_children():
        if isinstance(layer, nn.LSTM):
            setattr(window.network, name, ExportedLstm(layer))
    model = traced(
        window,
        (mel,),
        input_names=["mel"],
        output_names=names,
        dynamic_shapes=({0: "length"},),
    )
    if int8:
        # Matrix products hold nearly all the weights. The narrow convolutions stay in float.
        del model.graph.value_info[:]
        logging.disable(logging.WARNING)  # it advises steps that the exporter has already taken
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "int8.onnx")
            quantize_dynamic(
                model,
                path,
                ["MatMul", "LSTM"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
            model = onnx.load(path)
    return with_settings(model, network.settings())
