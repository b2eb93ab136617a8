"""Measures an interface's delay, since drivers misreport it."""

import numpy as np

from pianobridge.audio.portaudio import find_device, sounddevice, stream_options
from pianobridge.errors import BridgeError
from pianobridge.settings import Settings


def round_trip_seconds(settings: Settings) -> float:
    """From handing a sound to the output until it is back from the input."""
    sd = sounddevice(settings.host_api)
    source = find_device("input", settings.input, settings.host_api)
    sink = find_device("output", settings.output, source.host_api)
    rate, channels = source.rate, list(settings.input_channels or (1, 2)[: source.channels])
    burst = 0.05 * np.hanning(rate // 10) * np.random.default_rng(0).standard_normal(rate // 10)
    played = np.pad(burst, (rate // 2, rate)).astype(np.float32)
    options = stream_options(source, settings.buffer) | {"device": (source.index, sink.index)}
    try:
        heard = sd.playrec(played, input_mapping=channels, blocking=True, **options)
    except sd.PortAudioError as error:
        raise BridgeError(
            f"Cannot play and record at once ({error.args[0]}). "
            "Give --output the same interface as --input."
        ) from error
    size = 2 * len(played)
    cross = np.fft.rfft(heard.T, size) * np.fft.rfft(played, size).conj()
    likeness = np.abs(np.fft.irfft(cross)[:, :rate]).max(0)
    if likeness.max() <= 12 * np.median(likeness) + 1e-3:
        raise BridgeError(
            "The test sound did not come back. "
            "Cable the output to the input, or hold the microphone to the loudspeaker."
        )
    return int(likeness.argmax()) / rate
