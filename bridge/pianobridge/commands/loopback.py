"""`pianobridge loopback`."""

import json
import os
import re
import statistics
import time
from argparse import Namespace
from dataclasses import replace

from pianobridge.assets import DEMO_CLIP, DEMO_NOTES
from pianobridge.commands.options import settings_from
from pianobridge.daemon.messages import Listening
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.supervisor import Supervisor
from pianobridge.midi import binding, port
from pianobridge.midi.reading import read_messages, strikes_in
from pianobridge.quiet import silenced_stderr

WINDOW = (-0.01, 0.25)  # seconds after a strike in which its note counts


def received_from(plan: Plan, api: str) -> list[tuple[float, bytes]]:
    """What a separate MIDI client gets, timed from the clip's first sample."""
    received: list[tuple[float, bytes]] = []
    with Supervisor(plan) as daemon:
        for message in daemon.messages():
            if isinstance(message, Listening) and message.port.name:
                name = (
                    re.sub(r" \d+$|(?<=\()A\).*", "", message.port.name)
                    if api == "winmm"
                    else message.port.name
                )
                reader = port.listen(
                    api,
                    name + "B)" * name.endswith("("),
                    lambda data: received.append((time.perf_counter(), data)),
                )
    if daemon.interrupted:
        raise KeyboardInterrupt
    reader.delete()
    return [(at - daemon.shared.header.origin, data) for at, data in received]


def score(played: list[tuple[float, int]], received: list[tuple[float, bytes]]) -> dict[str, float]:
    unmatched = [(at, data[1]) for at, data in received if data[0] >> 4 == 9]
    heard, delays = len(unmatched), []
    for struck, note in played:
        if match := next(
            (m for m in unmatched if m[1] == note and WINDOW[0] <= m[0] - struck <= WINDOW[1]), None
        ):
            unmatched.remove(match)
            delays.append(1000 * (match[0] - struck))
    last = {data[1]: data[2] for _, data in received}
    return {
        "played": len(played),
        "right": len(delays),
        "false": len(unmatched),
        "stuck": sum(map(bool, last.values())),
        "f1": round(200 * len(delays) / (len(played) + heard), 1),
        "delay_median_ms": round(statistics.median(delays or [0]), 1),
        "delay_max_ms": round(max(delays, default=0), 1),
    }


def main(args: Namespace) -> int:
    settings = settings_from(args, stored=False)
    with silenced_stderr():
        api = binding.working_api(settings.midi_api)
    settings = replace(
        settings,
        midi_api=api,
        port_name=f"pianobridge-loopback-{os.getpid()}",
        port=None,
        takes=False,
    )
    figures = score(
        strikes_in(read_messages(DEMO_NOTES)),
        received_from(Plan(settings, input_file=DEMO_CLIP), api),
    )
    max_delay = (
        {"live": 50, "studio": 150}[settings.mode] if args.max_delay is None else args.max_delay
    )
    passed = (
        figures["f1"] >= args.min_f1
        and figures["delay_median_ms"] <= max_delay
        and not figures["stuck"]
    )
    if args.json:
        print(json.dumps(figures | {"passed": passed}))
    else:
        print(
            "{right} of {played} notes, {false} false, {stuck} stuck: F1 {f1} at a median delay "
            "of {delay_median_ms} ms.".format(**figures)
        )
        print(
            "Passed."
            if passed
            else f"FAILED: it needs F1 {args.min_f1:g} within {max_delay:g} ms. "
            "Run `pianobridge doctor`."
        )
    return int(not passed)
