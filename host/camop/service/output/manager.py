"""The programme with its microphone, recorder and push, each kept in step with the settings."""

from collections.abc import Callable
from pathlib import Path

from camop.core.geometry import Image
from camop.core.reloadable import Reloadable
from camop.media.audio_capture import AudioCapture
from camop.media.microphone import Chunk
from camop.service.output.broadcast import Broadcast
from camop.service.output.recorder import Recorder
from camop.service.output.rtmp import Push
from camop.settings import Settings
from camop.tracking.scene import Scene


class OutputManager:
    def __init__(
        self, home: Path, recording_flag: Path | None, overhear: Callable[[Chunk], object] = lambda _: None
    ) -> None:
        """`overhear` gets the sound as well as the programme."""
        self._overhear = overhear
        self.broadcast, self.ear, self._push = (
            Reloadable[Broadcast](),
            Reloadable[AudioCapture](),
            Reloadable[Push](),
        )
        self.recorder = Recorder(home, lambda: self.broadcast.part, recording_flag)
        self._settings: Settings | None = None

    @property
    def faults(self) -> dict[str, str | None]:
        broadcast, ear, push = self.broadcast.part, self.ear.part, self._push.part
        silent = self.recorder.wanted and ear is not None and ear.level is None
        return self.recorder.faults | {
            "programme": broadcast.fault if broadcast else None,
            "microphone": (ear and ear.fault)
            or ("There is no sound. Plug in a USB microphone." if silent else None),
            "push": push.worker.fault if push else None,
        }

    def update(self, settings: Settings) -> None:
        if settings is not self._settings:
            self._settings, sound, push = settings, settings.sound, settings.push
            if broadcast := self.broadcast.update(settings.video, Broadcast):
                broadcast.style = settings.style
                self._push.update((push.url, broadcast) if push else None, lambda wanted: Push(*wanted))
            self.ear.update(
                None if sound.microphone == "none" else sound,
                lambda _: AudioCapture(sound.microphone, sound.latency_ms / 1000, self._hear),
            )
            self.recorder.update(settings.recording)

    def show(self, image: Image, exposure: float, scene: Scene | None) -> None:
        if broadcast := self.broadcast.part:
            broadcast.show(image, exposure, scene)

    def close(self) -> None:
        for part in (self.broadcast, self.recorder, self._push, self.ear):  # the encoder empties itself first
            part.close()

    def _hear(self, chunk: Chunk) -> None:
        if broadcast := self.broadcast.part:
            broadcast.hear(chunk)
        self._overhear(chunk)
