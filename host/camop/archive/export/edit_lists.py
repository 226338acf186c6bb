"""Appearances end to end on a video editor's timeline: OpenTimelineIO, or a CMX3600 EDL."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from camop.archive.files import File
from camop.archive.query import Appearance
from camop.errors import CamopError

RATES = (24000 / 1001, 24.0, 25.0, 30000 / 1001, 30.0, 50.0, 60000 / 1001, 60.0)  # that timecode can count
MOST_EVENTS = 999


def edit_list(title: str, found: Sequence[Appearance], suffix: str) -> str:
    """An EDL has one rate, that of its first clip, and only pictures."""
    edl = suffix == ".edl"
    if edl and not 0 < len(found) <= MOST_EVENTS:
        raise CamopError(
            f"An EDL holds 1 to {MOST_EVENTS} clips, not {len(found)}. Use --top, or an .otio file."
        )
    timeline, rate = otio.schema.Timeline(_one_line(title)), _rate_of(found[0].file) if found else 30.0
    for kind in ("Video",) if edl else ("Video", "Audio"):
        timeline.tracks.append(track := otio.schema.Track(kind[0] + "1", kind=kind))
        track.extend(_clip(it, rate if edl else _rate_of(it.file), edl) for it in found)
    if edl:
        return str(otio.adapters.write_to_string(timeline, "cmx_3600", rate=rate, style="premiere"))
    return str(otio.adapters.write_to_string(timeline, "otio_json"))


def _clip(appearance: Appearance, rate: float, edl: bool) -> Any:
    file, zero = appearance.file, RationalTime(0, rate)
    if file.timecode:  # an editor counts from the camera's timecode
        with suppress(ValueError):
            zero = RationalTime(
                round(otio.opentime.from_timecode(file.timecode, _rate_of(file)).value_rescaled_to(rate)),
                rate,
            )
    first, last = (round(time * rate) for time in (appearance.start, appearance.end))
    whole = TimeRange(zero, RationalTime(round(file.seconds * rate), rate))
    source = otio.schema.ExternalReference(_one_line(file.place) if edl else file.path.as_uri(), whole)
    used = TimeRange(zero + RationalTime(first, rate), RationalTime(max(last - first, 1), rate))
    return otio.schema.Clip(_one_line(file.path.name), source, used)


def _rate_of(file: File) -> float:
    return min(RATES, key=lambda rate: abs(rate - (file.rate or 0)))


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x85\u2028\u2029]", " ", text.encode(errors="replace").decode())
