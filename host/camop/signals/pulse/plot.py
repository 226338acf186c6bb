"""Draw each face's rate and waveform."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from camop.errors import CamopError
from camop.signals.pulse.rate_tracker import Reading
from camop.signals.pulse.spectra import RATE

MOST_FACES = 6


class Plot:
    """It keeps each reading's rate, and only the new part of its wave."""

    def __init__(self, path: Path) -> None:
        self._path, self._figure = path, Figure(layout="constrained")
        if path.suffix.lower()[1:] not in ("png", "svg", "pdf", "jpg", "jpeg") or not path.parent.is_dir():
            raise CamopError(f"{path}: cannot be written. Name a .png, .svg or .pdf in a folder that exists.")
        self._faces: dict[int | None, list[Reading]] = {}

    def add(self, reading: Reading) -> None:
        earlier = self._faces.setdefault(reading.track, [])
        fresh = round((reading.end - earlier[-1].end) * RATE) if earlier and earlier[-1].bpm else 0
        earlier.append(replace(reading, wave=reading.wave[-fresh:].copy()))

    def save(self) -> None:
        faces = sorted(self._faces.values(), key=len, reverse=True)[:MOST_FACES]
        self._figure.set_size_inches(10, 4 * max(len(faces), 1))
        rows = self._figure.subplots(2 * max(len(faces), 1), sharex=True)
        for readings, rates, waves in zip(faces, rows[::2], rows[1::2], strict=False):
            middles = [(reading.start + reading.end) / 2 for reading in readings]
            rates.plot(middles, [reading.bpm or np.nan for reading in readings], ".-", color="C3")
            known = [reading.bpm for reading in readings if reading.bpm] or [50, 190]
            rates.set(ylabel="bpm", ylim=(min(known) - 10, max(known) + 10))
            rates.set_title(f"track {readings[0].track}" if readings[0].track else "", loc="left")
            for colour, reason in enumerate(dict.fromkeys(r.reason for r in readings if r.reason), 4):
                refused = [at for at, r in zip(middles, readings, strict=True) if r.reason is reason]
                rates.plot(refused, [min(known) - 8] * len(refused), "x", color=f"C{colour}", label=reason)
                rates.legend(loc="upper right", frameon=False)
            pieces = [
                (r.end - np.arange(len(r.wave), 0, -1) / RATE, r.wave) if r.bpm else ([r.end], [np.nan])
                for r in readings
            ]
            times, wave = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
            waves.plot(times, 100 * wave, lw=0.8, color="C2")
            waves.set_ylabel("wave, % of green")
        rows[-1].set_xlabel("seconds")
        self._figure.savefig(self._path, dpi=100)
