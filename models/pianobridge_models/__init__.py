"""The workshop: networks, data, training, export and evaluation."""

import pianobridge  # noqa: F401  (before anything loads ONNX Runtime: it turns telemetry off)
