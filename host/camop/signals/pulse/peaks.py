"""Find the rhythms in skin colour that could be a pulse.

One is plain only if it stands out of the noise in *colour*, has the colour of blood, is shared by the
patches of skin, and is not shared by the room.
"""

import math
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.signals.pulse.methods import AXES, Method, evened, quietest, wave_by
from camop.signals.pulse.spectra import BPM, RATE, amplitude_at, noise_under, power_of, rate_near

SLOWEST, FASTEST = 40, 200
MARGIN = 2  # bpm, so that a rate at either end still makes a peak
FAINT, PLAIN = 3.0, 18.0  # strengths: worth a look; beyond what noise reaches
MOST_PEAKS = 4
QUIET, WEAKEST, STRONGEST = 3e-4, 2e-4, 0.04  # amplitudes: of noise that hides no pulse; a pulse's range
DEPTH, TINT = (0.8, 5.0), (-0.25, 1.6)  # of blood: green, and green less blue, over green less red
OUT_OF_STEP = 0.8  # blood changes its colours all at once
AGREED = 3.0  # standard errors
ROOM_SHARE = 0.35  # of the skin's amplitude
SUSPECT = 3.5  # times as plain as usual: under a lamp, or in step with key frames, encoders make false colour


class Beat(NamedTuple):
    bpm: float
    strength: float  # its power in colour, with its overtone's, over that of the noise
    amplitude: float
    wave: Array
    refuted: bool = False  # it stands out, but not as blood does


class Changes(NamedTuple):
    """A window's relative changes of colour, evenly spaced in time."""

    skin: list[Array]  # time by RGB, in each way that it was measured; the truest colours last
    tints: Array  # time by patch, in a mix that is blind to brightness
    room: Array  # time by cell
    fastest: float  # bpm that the frame rate can show
    keys: float | None  # key frames a minute


class Spectrum:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._ways = {
            way: quietest(np.stack([wave_by(way, colours) for colours in changes.skin], axis=1))
            for way in (Method.GREEN, *AXES)
        }
        self._colours = changes.skin[-1]
        self._tint = evened(quietest(np.stack([self._ways[way] for way in AXES], axis=1)))
        self._power, self._green = power_of(self._tint), power_of(self._colours[:, 1])
        self._noise = noise_under(self._power, changes.fastest)
        self._green_noise = noise_under(self._green, changes.fastest)
        self._sought = BPM.clip(SLOWEST - MARGIN, min(FASTEST + MARGIN, changes.fastest)) == BPM
        brightest = int((self._green / self._green_noise * self._sought).argmax())
        self.lamp = float(BPM[brightest]) if self._flickers_at(brightest) else None

    @property
    def quiet(self) -> bool:
        """Whether a pulse would have shown."""
        return bool(self._noise[np.searchsorted(BPM, 75)] < QUIET**2)

    def beats(self, method: Method) -> list[Beat]:
        """The likeliest first."""
        power, strength = self._power, self._power / self._noise
        rises, overtones = np.diff(power, prepend=0) > 0, strength * (self._changes.fastest - 10 > BPM)
        tops = np.flatnonzero(self._sought & rises & ~np.roll(rises, -1) & (strength > FAINT))
        peaks = {
            peak: float(strength[peak] + min(strength[peak], overtones[2 * peak - 4 : 2 * peak + 5].max()))
            for peak in tops.tolist()
            if WEAKEST**2 < power[peak] < STRONGEST**2 and not self._is_an_echo(peak)
        }
        beats = []
        for peak in sorted(peaks, key=lambda peak: -peaks[peak])[:MOST_PEAKS]:
            if not self._flickers_at(peak):
                wave = self._blend(peak) if method is Method.AUTO else self._ways[method]
                refuted = peaks[peak] > PLAIN / 2 and not self._is_proven(peak, peaks[peak])
                found = PLAIN / 2 if refuted else peaks[peak]
                beats.append(
                    Beat(rate_near(BPM[peak], wave), found, float(power[peak]) ** 0.5, wave, refuted)
                )
        return sorted(beats, key=lambda beat: -beat.strength)

    def _is_proven(self, peak: int, strength: float) -> bool:
        keys = self._changes.keys
        keyed = keys and abs(math.remainder(BPM[peak], keys)) < 20 * RATE / len(self._tint)
        if (self.lamp or keyed) and strength < SUSPECT * PLAIN:
            return False
        alone = self._spares_the_room(peak) and not self._fills_the_room(peak)
        return alone and self._has_bloods_colour(peak) and self._is_shared(peak)

    def _blend(self, peak: int) -> Array:
        """Green is the cleanest on a still face, and the worst on a moving one."""
        share = 1 / (1 + (self._green_noise[peak] / self._noise[peak]) ** 2)
        return np.asarray(share * evened(self._ways[Method.GREEN]) + (1 - share) * self._tint)

    def _is_an_echo(self, peak: int) -> bool:
        """Whether it is the ripple beside a far stronger peak, or the overtone of a lamp."""
        bins = np.abs(BPM - BPM[peak]) * len(self._tint) / (60 * RATE)
        if (self._power * 0.15 / np.maximum(bins / 2, 1) ** 4).max() > self._power[peak]:
            return True
        return self.lamp is not None and any(abs(BPM[peak] - times * self.lamp) < 3 for times in (2, 3, 4))

    def _flickers_at(self, peak: int) -> bool:
        plain = self._green[peak] > PLAIN * self._green_noise[peak]
        return bool(plain) and (self._fills_the_room(peak) or not self._has_bloods_colour(peak))

    def _has_bloods_colour(self, peak: int) -> bool:
        """Blood takes most from green, and some from all.

        A lamp is white, warm or cold. An encoder's errors change the colour, and leave the brightness alone.
        """
        red, green, blue = amplitude_at(BPM[peak], self._colours)
        over_red = green - red + 1e-12
        depth, doubt = green / over_red, self._green_noise[peak] ** 0.5 / abs(over_red)
        nearest = np.clip(depth.real, *DEPTH)
        darkens = abs(depth - nearest) < 1.5 * doubt + 0.3 * (nearest - DEPTH[0])
        tint = (green - blue) / over_red
        return bool(darkens and TINT[0] < tint.real < TINT[1] and abs(tint.imag) < OUT_OF_STEP)

    def _fills_the_room(self, peak: int) -> bool:
        """Whether it shows clearly in a good part of the room."""
        room = self._changes.room
        clear, shares = np.abs(amplitude_at(BPM[peak], room)) > 0.4 * room.std(axis=0), self._shares(peak)
        alike = clear & (shares.real - np.abs(shares.imag) > ROOM_SHARE)
        return bool(alike.any() and alike.sum() >= max(min(2, len(alike)), len(alike) / 3))

    def _spares_the_room(self, peak: int) -> bool:
        """A faint lamp shows only in all of the room together. Its share there is 1, and a pulse's is 0."""
        if not (room := self._changes.room).size:
            return True
        weights = 1 / (np.maximum(room.var(axis=0), np.median(room.var(axis=0))) + 1e-20)
        return bool(np.average(self._shares(peak).real, weights=weights) < 0.5)

    def _shares(self, peak: int) -> Array:
        """Of the skin's amplitude, in each cell of the room."""
        skin = amplitude_at(BPM[peak], self._colours[:, 1]) + 1e-12
        return np.asarray(amplitude_at(BPM[peak], self._changes.room) / skin)

    def _is_shared(self, peak: int) -> bool:
        """Motion and compression push some patches one way, and some the other. Blood pushes all alike."""
        if not (tints := self._changes.tints).size:
            return True
        unrest, amplitudes = tints.var(axis=0), amplitude_at(BPM[peak], tints)
        weights = 1 / np.maximum(unrest, 0.5 * np.median(unrest) + 1e-20)
        common = np.average(amplitudes, weights=weights)
        return bool(abs(common) * weights.sum() > AGREED * np.linalg.norm(weights * (amplitudes - common)))
