"""The capture process: owns the audio source and the effects, and fills the ring."""

from pianobridge.audio.source import Deliver, Source
from pianobridge.daemon.child import Parent, settle
from pianobridge.daemon.messages import Failed, InputOpen
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.ring import RingWriter
from pianobridge.daemon.shared import Shared
from pianobridge.errors import BridgeError
from pianobridge.links import Link

SLACK_SECONDS = 0.0015  # for waking the engine and computing a hop


def open_source(plan: Plan, links: set[Link], parent: Parent) -> Source:
    """Each kind is imported only when used: their libraries are slow to load, or optional."""
    settings = plan.settings
    if plan.input_file:
        from pianobridge.audio.file_source import FileSource

        return FileSource(plan.input_file, settings.input_channels)
    if plan.input_instrument and plan.input_midi:
        from pianobridge_plugins.source import InstrumentSource

        return InstrumentSource(plan.input_instrument, plan.input_midi, settings.midi_api)
    if plan.virtual_input:
        from pianobridge.audio.virtual import VirtualSource

        return VirtualSource(plan.virtual_input, settings.input_channels)
    if settings.input == "-":
        from pianobridge.audio.raw import RawSource

        return RawSource(plan)
    from pianobridge.audio.device import DeviceSource

    return DeviceSource(settings, plan.exact_input, links, parent.tell)


def main(parent: Parent, plan: Plan, shared: Shared, links: set[Link]) -> None:
    source, header = open_source(plan, links, parent), shared.header
    deliver: Deliver = RingWriter(
        shared, source.rate, 1 if plan.settings.plugin else source.channels
    ).write
    chain = None
    if plan.settings.plugin:
        from pianobridge_plugins.chain import Chain

        chain = Chain(plan.settings.plugin, source.rate, source.channels, deliver)
        deliver, worker = chain.hand_over, parent.thread(chain.run, "effects")
    latency = chain.latency_seconds if chain else 0
    header.paced, header.spread = source.paced, source.block_seconds + latency + SLACK_SECONDS
    settle()
    parent.tell(InputOpen(source.name, source.rate, source.block_seconds, latency, source.pinned()))
    parent.keep_alive(chain.check if chain else lambda: None)
    while not parent.go.wait(0.1) and not parent.stopping.is_set():
        pass
    try:
        source.run(deliver, header, parent.stopping)
    except BridgeError as error:
        parent.fail(Failed(str(error), final=plan.input_file is not None))
    if not parent.stopping.is_set():
        if chain:
            chain.finish()
            worker.join()
        header.ended = True
        shared.bell.write()
        parent.stopping.wait()
