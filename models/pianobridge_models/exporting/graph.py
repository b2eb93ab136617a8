"""What every exported graph goes through."""

import json
import logging
import warnings
from dataclasses import asdict
from typing import Any

import onnx
import torch

from pianobridge.model import METADATA_KEY, ModelSettings
from pianobridge.windowed.settings import WindowSettings


def traced(module: torch.nn.Module, inputs: tuple[Any, ...], **options: Any) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(module, inputs, verbose=False, **options)
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for item in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del item.metadata_props[:]  # stack traces, with this machine's paths
    return model


def with_settings(
    model: onnx.ModelProto, settings: ModelSettings | WindowSettings
) -> onnx.ModelProto:
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(asdict(settings))})
    return model
