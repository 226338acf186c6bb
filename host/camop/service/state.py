"""The appliance as JSON, for the console and for programs. docs/api.md is the reference."""

import time
from typing import Any

import numpy as np

from camop.core.geometry import Box
from camop.core.optics import Angles, View
from camop.core.paths import PACKAGE
from camop.core.zones import Zone
from camop.follow.framing import dead_zone, framing_point
from camop.follow.step import FrameResult
from camop.service.loop import Appliance
from camop.service.systemd import runtime_file
from camop.signals.pulse.rate_tracker import Reading
from camop.tracking.scene import Sighting

# The settings that may be changed from afar. None of them names a file, a device or a server.
EDITABLE = ("follow", "mode", "style", "limits", "ignore", "home", "upside_down")
RECENT = 2.0  # seconds over which the frame rate and the latency are averaged
PICKED_GUEST = "picked "  # no enrolled name ends in a space
EDGE_POINTS = 6


def state_of(appliance: Appliance) -> dict[str, Any]:
    settings, head_manager, recorder = (
        appliance.settings,
        appliance.head_manager,
        appliance.output_manager.recorder,
    )
    shot, pipeline, current = appliance.shot, appliance.pipeline, recorder.current
    target, floor = shot and shot.scene.target, appliance.live_signals.floor
    guest = PICKED_GUEST if appliance.selector.picked else None
    return {
        "status": appliance.status.name.lower(),
        "message": appliance.status.value,
        "faults": appliance.faults,
        "following": head_manager.arbiter.following,
        "picked": appliance.selector.picked is not None,
        "target": target and {"track": target.track, "name": target.name or guest},
        "pose": [round(angle, 2) for angle in head_manager.mount.driven_at(time.monotonic())],
        "reach": head_manager.mount.reach._asdict(),
        "calibrated": head_manager.calibration is not None,
        "people": pipeline.matcher.names if pipeline else [],
        "settings": settings.model_dump(include={*EDITABLE, "presets"}),
        "recording": {
            "on": recorder.wanted,
            "name": current and current.name,
            "seconds": current and round(time.monotonic() - recorder.started),
            "minutes_left": recorder.minutes_left and round(recorder.minutes_left),
        },
        "pulse": _pulse(appliance),
        "floor": floor and {"track": floor.holder, "sound": floor.by_sound},
        "health": _health(appliance),
    }


def marks_on(shot: FrameResult, appliance: Appliance) -> dict[str, Any]:
    """What to draw on a shot, in shares of its width and height."""
    view, scene, settings = shot.view, shot.scene, appliance.settings
    scale = np.array([view.lens.width, view.lens.height])

    def shares(box: Box) -> Any:
        return (np.reshape(box, (2, 2)) / scale).round(4).ravel().tolist()

    def outline(zone: Zone) -> Any:
        return (np.array(_outline(zone, view)) / scale).round(4).tolist()

    # Limits and presets are poses, so they are drawn where they put the framing point.
    lift = View(view.lens).to_room(framing_point(view.lens)).tilt
    reach = appliance.head_manager.mount.reach
    presets = {
        name: view.to_pixel(Angles(place.pan, place.tilt + lift)) for name, place in settings.presets.items()
    }
    return {
        "faces": [
            {"track": face.track, "box": shares(face.box), "name": face.name, "seen": face.seen}
            for face in scene.faces
        ],
        "people": [
            {"track": it.track, "body": shares(it.body), "head": shares(it.head), "name": it.name}
            for it in scene.people
        ],
        "dead_zone": shares(dead_zone(view.lens)),
        "ignored": [outline(zone) for zone in appliance.selector.ignored],
        "limits": outline(reach._replace(bottom=reach.bottom + lift, top=reach.top + lift))
        if reach.span
        else [],
        "presets": {
            name: (at / scale).round(4).tolist()
            for name, at in presets.items()
            if view.lens.picture.holds(at)
        },
    }


def _outline(zone: Zone, view: View) -> list[tuple[float, float]]:
    """Lines of equal angle curve in the picture. Far outside it they mean nothing, so they are cut short."""
    left, right, bottom, top = zone.within(Zone.around(view.pose, min(0.7 * view.lens.field_of_view, 70)))
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    points = np.linspace(corners, np.roll(corners, -1, axis=0), EDGE_POINTS, endpoint=False, axis=1)
    return [view.to_pixel(Angles(*point)) for point in points.reshape(-1, 2).tolist()]


def _pulse(appliance: Appliance) -> dict[str, Any]:
    """A face has neither a rate nor a reason until its first window is over."""
    live_signals, shot = appliance.live_signals, appliance.shot
    faces, readings = shot.scene.faces if shot and live_signals.pulse_on else (), live_signals.readings

    def of(face: Sighting) -> dict[str, Any]:
        reading = readings.get(face.track) or Reading(face.track, 0, 0)
        return {"name": face.name} | reading.summary()

    return {"on": live_signals.pulse_on, "faces": [of(face) for face in faces if face.seen]}


def _health(appliance: Appliance) -> dict[str, Any]:
    now, head, health, output_manager = (
        time.monotonic(),
        appliance.head_manager.head,
        appliance.health,
        appliance.output_manager,
    )
    recent = [latency for when, latency in appliance.timings.copy() if now - when < RECENT]
    frame, info, eyes = appliance.frame, head and head.info, appliance.reloader.eyes
    level = ear.level if (ear := output_manager.ear.part) else None
    encoder = output_manager.broadcast.part and output_manager.broadcast.part.encoder
    pipeline = appliance.pipeline
    adopted = eyes and pipeline and pipeline.matcher is eyes.matcher
    return {
        "fps": round(len(recent) / RECENT, 1),
        "latency_ms": round(1000 * sum(recent) / len(recent)) if recent else None,
        "picture": frame and frame.image.shape[1::-1],
        "detector": pipeline and pipeline.detector.name,
        "recognizer": pipeline and pipeline.recognizer.name,
        "models": str(eyes.photos.models) if eyes and adopted else None,
        "program": str(PACKAGE),
        "board": head
        and {
            "port": head.name,
            "state": head.state,
            "motors": info and info.motors,
            "build": info and info.build,
        },
        "encoder": encoder and encoder.name_of_codec,
        "sound_db": None if level is None else round(level),
        "celsius": health.celsius,
        "under_voltage": health.under_voltage,
        "free_bytes": health.free_bytes,
        "can_shut_down": runtime_file("poweroff") is not None,
    }
