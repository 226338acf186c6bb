"""Commands for pulse and speech."""

import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import Json, Threads, limit_opencv, report, rounded, say

if TYPE_CHECKING:
    from camop.signals.pulse.rate_tracker import Reading

app = typer.Typer()


class MethodName(StrEnum):
    auto = "auto"
    green = "green"
    chrom = "chrom"
    pos = "pos"


def _report_reading(reading: "Reading", wave: bool, as_json: bool) -> None:
    record = reading.summary() | {"start": round(reading.start, 3), "end": round(reading.end, 3)}
    if wave:
        record["wave"] = rounded(reading.wave.tolist(), 5)
    verdict = reading.reason or f"{reading.bpm:.0f} bpm, confidence {reading.confidence:.2f}"
    whose = f"track {reading.track}, " if reading.track else ""
    report(as_json, record, f"{whose}{reading.start:.0f} to {reading.end:.0f} s: {verdict}")


@app.command()
def pulse(
    source: Annotated[
        str, typer.Argument(help="A video, a CSV of t,r,g,b, or a camera: auto, pi, a number, a URL.")
    ],
    window: Annotated[float, typer.Option(min=6, max=60, metavar="S", help="Seconds a reading.")] = 10,
    method: MethodName = MethodName.auto,
    plot: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Draw the rate and the wave.")] = None,
    wave: Annotated[bool, typer.Option("--wave", help="Add each window's waveform to the JSON.")] = False,
    seconds: Annotated[
        float | None, typer.Option(min=6, metavar="S", help="Stop a camera after this long.")
    ] = None,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Estimate each face's pulse, or say why it cannot."""
    from camop.media.cameras import is_recording
    from camop.signals.pulse.live import locked_frames
    from camop.signals.pulse.methods import Method
    from camop.signals.pulse.readings import RateTrackers, pulse_in, read_pulse

    limit_opencv(threads)
    drawing = None
    if plot:
        from camop.signals.pulse.plot import Plot

        drawing = Plot(plot)
    live = not (is_recording(source) or Path(source).is_file() or Path(source).is_dir())
    if live:
        readings = pulse_in(
            locked_frames(source, seconds), RateTrackers(window, Method(method)), threads, say
        )
    else:
        readings = read_pulse(source, window, Method(method), threads, say)
    with suppress(*[KeyboardInterrupt] * live):  # that is how a camera is stopped
        for number, reading in enumerate(readings):
            if not number:
                say("camop is not a medical device. Base no decision about health on it.")
            _report_reading(reading, wave, as_json)
            sys.stdout.flush()
            if drawing:
                drawing.add(reading)
    if drawing:
        drawing.save()


@app.command()
def speakers(video: str, threads: Threads = 1, as_json: Json = False) -> None:
    """Tell which face is speaking, and when.

    If the video is indexed, the times go into the index.
    """
    from camop.archive.speech import store_speech
    from camop.signals.speech.segments import read_speakers

    limit_opencv(threads)
    stretches = []
    for it in read_speakers(video, threads, say):
        stretches.append(it)
        record: dict[str, object] = {"track": it.track, "name": it.name, "box": rounded(it.box)}
        record |= {"start": round(it.start, 2), "end": round(it.end, 2)}
        record |= {"confidence": round(it.confidence, 2), "sound": it.sound}
        whose = f"track {it.track}, {it.name or 'a stranger'}"
        report(as_json, record, f"{it.start:.1f} to {it.end:.1f} s: {whose}")
    if not stretches:
        say("Nobody in the picture speaks.")
    if store_speech(Path(video), stretches):
        say("The speaking times are in the index.")
