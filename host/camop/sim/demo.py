"""The real appliance in the live studio, with a home of its own that vanishes afterwards."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from camop.follow.step import FrameResult
from camop.people.gallery import FILE, Gallery
from camop.people.serialization import to_stored
from camop.service.loop import Appliance
from camop.sim.actors import Actors
from camop.sim.board import VirtualBoard, firmware_settings
from camop.sim.camera import Hardware
from camop.sim.live import LiveStudio
from camop.sim.metrics import Log
from camop.sim.scenarios import Script


class Demo:
    def __init__(self, hardware: Hardware, seed: int, threads: int, tell: Callable[[str], object]) -> None:
        with ExitStack() as stack:
            cast = Actors.load(threads=threads, note=tell)
            home = Path(stack.enter_context(TemporaryDirectory(prefix="camop-demo-")))
            for name, crop in cast.matcher.crops():
                recognizer = cast.matcher.recognizer
                Gallery(home / FILE).add(name, [to_stored(recognizer.embed(crop), "the demo", recognizer)])
            board = VirtualBoard(firmware_settings(hardware.motors), seed)
            self.studio = stack.enter_context(closing(LiveStudio(board, hardware, cast, seed)))
            wiring = {"port": board.port, "sound": {"microphone": "none"}, "recording": {"folder": home}}
            self.appliance = stack.enter_context(
                closing(Appliance(home, wiring, threads, tell, self.studio.frames))
            )
            self._stack = stack.pop_all()
        self._shots = self.appliance.shots()

    def close(self) -> None:
        self._stack.close()

    def play(self, script: Script) -> Iterator[FrameResult]:
        """It begins once the head has calibrated itself. Go through the shots, and then read `log`."""
        head_manager, studio = self.appliance.head_manager, self.studio
        while not (next(self._shots) and head_manager.steering):
            pass
        start = studio.play(script)
        self.log = Log(script, studio.lens, head_manager.mount.reach, start, studio.pose_at)
        for shot in self._shots:
            if shot and shot.scene.time >= start:
                if shot.scene.time - start > script.seconds and self.log.rows:
                    return
                self.log.add(shot, shot.scene.time)
                yield shot
