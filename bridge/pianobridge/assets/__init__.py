"""The files that ship in the wheel."""

from pathlib import Path

MODEL = Path(__file__).with_name("model.onnx")
SMALL_MODEL = Path(__file__).with_name("small.onnx")
DEMO_CLIP = Path(__file__).with_name("demo.opus")
DEMO_NOTES = Path(__file__).with_name("demo.mid")
