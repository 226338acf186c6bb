"""A frame with what camop makes of it drawn on."""

from collections.abc import Iterable

from camop.core.geometry import Box, Image
from camop.core.optics import Angles, View
from camop.core.zones import Zone
from camop.follow.framing import dead_zone
from camop.media.drawing import AMBER, BLUE, GREEN, GREY, draw_box
from camop.tracking.scene import Scene


def annotated(image: Image, scene: Scene, view: View | None = None, ignored: Iterable[Zone] = ()) -> Image:
    """With a `view`, the dead zone and the ignore zones are drawn too."""
    canvas = image.copy()
    if view:
        draw_box(canvas, dead_zone(view.lens), BLUE)
        for zone in ignored:
            (x0, y0), (x1, y1) = (
                view.to_pixel(Angles(zone.left, zone.top)),
                view.to_pixel(Angles(zone.right, zone.bottom)),
            )
            if (box := Box(x0, y0, x1 - x0, y1 - y0)).common_area(view.lens.picture):
                draw_box(canvas, box, AMBER, "ignored")
    for person in scene.people:
        followed = scene.target is not None and person.track == scene.target.track
        colour = (GREEN if person.seen else AMBER) if followed else GREY
        label = person.name or ("picked" if person.picked else "guest" if person.legible else "?")
        draw_box(canvas, person.body, colour, label)
        if person.seen or followed:
            draw_box(canvas, person.box, colour)
    return canvas
