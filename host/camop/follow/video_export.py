"""The videos that following can write: one marked up, and one clean and framed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from camop.core.geometry import Box, Image
from camop.core.optics import View
from camop.core.zones import Zone
from camop.errors import CamopError
from camop.follow.controller import STYLES
from camop.follow.digital_ptz import DigitalPtz
from camop.follow.overlay import annotated
from camop.media.scaling import enlarged
from camop.media.video_writer import recording
from camop.tracking.scene import Scene

Write = Callable[[Image, Scene, View | None, Iterable[Zone]], None]


@contextmanager
def outputs(
    marked: Path | None, framed: Path | None, style: str, source: Path | None = None
) -> Iterator[Write]:
    paths = [path.resolve() for path in (marked, framed, source) if path]
    if len(set(paths)) < len(paths):
        raise CamopError("A video would be written over one that is in use. Give each its own name.")
    with ExitStack() as stack:
        write_marked = marked and stack.enter_context(recording(marked))
        write_framed = framed and stack.enter_context(recording(framed))
        crop = DigitalPtz(STYLES[style].slack)

        def write(image: Image, scene: Scene, view: View | None, ignored: Iterable[Zone]) -> None:
            if write_marked:
                write_marked(annotated(image, scene, view, ignored), scene.time)
            if write_framed:
                write_framed(
                    enlarged(image, crop.frame(scene, Box.of(image)), *image.shape[1::-1]), scene.time
                )

        yield write
