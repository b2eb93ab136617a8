"""`pianobridge run`."""

from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from pianobridge.commands.options import plan_from, settings_from
from pianobridge.daemon.display import Display
from pianobridge.daemon.messages import Heard, Listening
from pianobridge.daemon.supervisor import Supervisor
from pianobridge.daemon.writer import Writer
from pianobridge.errors import BridgeError
from pianobridge.event_log import EventLog
from pianobridge.takes.recorder import Recorder

READY = "pianobridge is listening\n"


def clear_ready_file(path: Path) -> None:
    if path.exists() and (
        path.stat().st_size > len(READY) + 1 or path.read_text("latin-1") not in ("", READY)
    ):
        raise BridgeError(f"{path} is some other file. Give --ready-file a name that is free.")
    path.unlink(missing_ok=True)


def log_start(log: EventLog, listening: Listening, mode: str) -> None:
    source = listening.input
    log.start(
        source.name, listening.port.name, source.plugin_seconds, sample_rate=source.rate, mode=mode
    )


def main(args: Namespace) -> int:
    plan = plan_from(args, settings_from(args))
    log, writer = args.events and EventLog(args.events, replace_log=True), Writer()
    recorder, panel = None, None
    with ExitStack() as stack:
        if args.ready_file:
            clear_ready_file(args.ready_file)
            stack.callback(args.ready_file.unlink, missing_ok=True)
        daemon = stack.enter_context(Supervisor(plan))
        display = stack.enter_context(Display(stdout_is_free=args.events != "-"))
        stack.callback(lambda: writer.close(1 if daemon.interrupted else 60))
        for message in display.showing(daemon):
            if isinstance(message, Listening):
                if plan.settings.takes:
                    recorder = Recorder(daemon.shared, plan.settings.record_audio, display.warn)
                    stack.callback(report_take, recorder, display)
                if args.panel:
                    from pianobridge.panel.panel import Panel

                    panel = stack.enter_context(Panel(daemon, display, args.settings, args.preset))
                    display.say(f"Panel: {panel.address}")
                    if not args.no_browser:
                        panel.open_browser()
                if log:
                    writer.do(partial(log_start, log, message, message.mode(plan.settings)))
                if args.ready_file:
                    args.ready_file.write_text(READY)
            elif isinstance(message, Heard):
                if recorder and message.for_take:
                    recorder.add(message.for_take)
                if log and message.sent:
                    writer.do(partial(log.add, message.sent))
            if panel:
                panel.attend(message)
            if log and writer.error:
                log, closed = None, isinstance(writer.error, BrokenPipeError)
                if closed:  # as at the end of any pipeline
                    daemon.stop()
                where = "standard output" if args.events == "-" else args.events
                display.warn(
                    f"Events can no longer be written to {where}: "
                    f"{'it was closed' if closed else writer.error}."
                )
        if display.health.late_hops:
            display.say(f"{display.health.late_hops} of {display.health.hops} hops took over 8 ms.")
    return int(bool(writer.error or (recorder and (recorder.failed or recorder.audio_failed))))


def report_take(recorder: Recorder, display: Display) -> None:
    recorder.close()
    if recorder.failed:
        partly = f" beyond what is in {recorder.path}" if recorder.path else ""
        display.warn(f"THE TAKE WAS NOT SAVED{partly}.")
    elif recorder.path:
        display.say(f"Take saved: {recorder.path}")
