"""The programme: frame the camera's pictures, encode them once, and hand the stream to whoever taps it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import NamedTuple

from camop.core.geometry import Box, Image
from camop.core.worker import Worker
from camop.follow.controller import STYLES
from camop.follow.digital_ptz import DigitalPtz
from camop.media.microphone import Chunk
from camop.media.scaling import enlarged
from camop.service.output.encoder import SOUND_KILOBITS, Encoder, hardware_encoder
from camop.settings import Video
from camop.tracking.scene import Scene

WIDE = 16 / 9
PICTURES_WAITING, CHUNKS_WAITING, CASTS_WAITING = 6, 1000, 4000
MANY_DROPPED, LATELY = 15, 10.0  # pictures, in so many seconds
NO_PICTURE, NO_SOUND = 1.0, 0.8  # seconds behind the clock after which the gap is filled


class Piece(NamedTuple):
    data: bytes
    time: float | None  # on the host's clock, if it begins with a keyframe

    @property
    def key(self) -> bool:
        """A player can begin here."""
        return self.time is not None


class Subscriber:
    """One reader's share. It begins at a keyframe, and a reader that falls behind skips to another."""

    def __init__(self, most_bytes: int, release: Callable[["Subscriber"], None]) -> None:
        self._pieces: SimpleQueue[Piece | None] = SimpleQueue()
        self._most, self._release = most_bytes, release
        self._given = self._taken = 0
        self._flowing = False
        self.gaps = 0
        self.ended = False

    def close(self) -> None:
        self._release(self)

    def read(self, timeout: float) -> Piece | None:
        try:
            piece = self._pieces.get(timeout=timeout)
        except Empty:
            return None
        self.ended = self.ended or piece is None
        self._taken += len(piece.data) if piece else 0
        return piece

    def give(self, piece: Piece | None) -> None:
        if piece is None:
            return self._pieces.put(None)
        room = self._given - self._taken < self._most
        self.gaps += self._flowing and not room
        self._flowing = room and (self._flowing or piece.key)
        if self._flowing:
            self._given += len(piece.data)
            self._pieces.put(piece)
        return None


class Broadcast:
    """It encodes only while it is tapped, in a thread that gives way to following. Nothing waits for it."""

    def __init__(self, video: Video) -> None:
        self._video, self.fps, self.style = video, video.fps, "normal"
        self.bytes_a_second = (
            (video.kilobits + SOUND_KILOBITS) * 1000 / 8 * 1.06
        )  # with the container's share
        self._pictures: deque[tuple[Image, float, Scene | None]] = deque(maxlen=PICTURES_WAITING)
        self._chunks: deque[Chunk] = deque(maxlen=CHUNKS_WAITING)
        self._dropped: deque[float] = deque(maxlen=MANY_DROPPED)
        self.casts: deque[tuple[float, set[str]]] = deque(maxlen=CASTS_WAITING)  # who is in each picture
        self._taps: tuple[Subscriber, ...] = ()
        self._lock, self._news = threading.Lock(), threading.Event()
        self.encoder: Encoder | None = None
        self.worker = Worker("programme", self._air, 0.05, low_priority=True)
        self.worker.start()

    @property
    def fault(self) -> str | None:
        if len(self._dropped) == MANY_DROPPED and time.monotonic() - self._dropped[0] < LATELY:
            return "The programme is losing frames, since the CPU is short. Lower `height` under [video]."
        return self.worker.fault

    def close(self) -> None:
        self.worker.close()
        self._emit(None)

    def tap(self, backlog_seconds: float) -> Subscriber:
        with self._lock:
            self._taps += (tap := Subscriber(round(backlog_seconds * self.bytes_a_second), self._release),)
        if self.worker.stopping:
            tap.give(None)
        if encoder := self.encoder:
            encoder.wants_key = True
        return tap

    def show(self, image: Image, exposure: float, scene: Scene | None) -> None:
        if self._taps:
            if self.encoder and len(self._pictures) == PICTURES_WAITING:
                self._dropped.append(time.monotonic())
            self._pictures.append((image, exposure, scene))
            self._news.set()

    def hear(self, chunk: Chunk) -> None:
        self._chunks.append(chunk)

    def _release(self, tap: Subscriber) -> None:
        with self._lock:
            self._taps = tuple(other for other in self._taps if other is not tap)

    def _emit(self, piece: Piece | None) -> None:
        for tap in self._taps:
            tap.give(piece)

    def _air(self) -> None:
        if not (self._taps and self._pictures):
            return self._pictures.clear()
        image, start, _ = self._pictures[-1]
        height = min(self._video.height, image.shape[0], round(image.shape[1] / WIDE)) // 18 * 18
        size, video = (max(round(height * WIDE), 32), max(height, 18)), self._video
        listening = set(self._taps)

        def emit(data: bytes, time: float | None) -> None:
            listening.update(self._taps)
            self._emit(Piece(data, time))

        try:
            with closing(
                Encoder(size, video.fps, video.kilobits, start, emit, hardware_encoder())
            ) as encoder:
                self.encoder, self.worker.fault = encoder, None
                self._feed(encoder)
        finally:
            self.encoder = None
            for tap in listening.intersection(self._taps):  # its times begin again, which no reader expects
                tap.give(None)
        return None

    def _feed(self, encoder: Encoder) -> None:
        crop = DigitalPtz(0)
        while self._taps and not self.worker.stopping:
            self._news.wait(0.1)
            self._news.clear()
            now = time.monotonic()
            while self._chunks:
                encoder.hear(self._chunks.popleft())
            encoder.hush(now - NO_SOUND)
            if not self._pictures:
                encoder.hold(now - NO_PICTURE)
                continue
            crop.slack = STYLES[self.style].slack
            image, exposure, scene = self._pictures.popleft()
            scene = replace(scene, time=exposure) if scene else Scene(exposure, (), None)
            shot = crop.frame(scene, Box.of(image), WIDE)
            self.casts.append(
                (exposure, {f.name for f in scene.people if f.name and shot.holds(f.box.centre)})
            )
            framed = enlarged(image, shot, *encoder.size)
            encoder.show(framed, exposure, hurried=len(self._pictures) > PICTURES_WAITING // 2)
            if self._pictures:
                self._news.set()
