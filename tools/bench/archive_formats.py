"""One sequence of signers, rewritten as cameras, phones and editors save video. It needs ffmpeg."""

import subprocess
from pathlib import Path

from camop.media.video import read_video
from tools.dataset import dataset

CLIPS = ("b_please", "c_school", "d_night", "b_milk")
X264 = "-c:v libx264 -preset veryfast"
FORMATS = {
    "plain.mp4": X264,
    "rotated.mp4": f"-vf transpose=1 {X264}",
    "variable rate.mkv": f"-vf select='lt(mod(n,30),10)+not(mod(n,4))' -vsync vfr {X264}",
    "10-bit.mp4": "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params log-level=none",
    "interlaced.MTS": f"-vf fps=60,interlace=lowpass=0 -flags +ildct+ilme {X264} -mpegts_m2ts_mode 1",
    "anamorphic.mp4": f"-vf scale=360:480,setdar=4/3 {X264}",
    "prores.mov": "-c:v prores_ks -profile:v 1",
    "29.97.mp4": f"-vf fps=30000/1001 {X264}",
    "late start.ts": f"{X264} -output_ts_offset 3600",
    "late start.mkv": f"{X264} -output_ts_offset 50",
    "being written.mkv": f"{X264} -live 1",
    "being written.mp4": f"{X264} -g 15 -movflags frag_keyframe+empty_moov",
    "being written.ts": X264,
}


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def rewritten(folder: Path) -> dict[str, list[tuple[float, float]]]:
    """Writes every format, and gives each signer's times. Those being written end in mid-picture."""
    sources = [dataset(f"video/signers/{clip}.mkv") for clip in CLIPS]
    truth, start = dict[str, list[tuple[float, float]]](), 0.0
    for clip, source in zip(CLIPS, sources, strict=True):
        truth.setdefault(clip[0], []).append(
            (start, start := start + sum(1 for _ in read_video(source)) / 30)
        )
    whole = folder.with_name("whole.mkv")
    inputs = [word for source in sources for word in ("-i", source)]
    ffmpeg(
        *inputs, "-filter_complex", f"concat=n={len(CLIPS)},setpts=N/30/TB", "-r", 30, "-c:v", "ffv1", whole
    )
    folder.mkdir()
    for name, options in FORMATS.items():
        ffmpeg("-i", whole, *options.split(), folder / name)
        if name.startswith("being"):
            (folder / name).write_bytes((folder / name).read_bytes()[:-3000])
    (folder / "rotated.mp4").rename(on_its_side := folder.with_name("side.mp4"))
    ffmpeg("-i", on_its_side, "-c", "copy", "-metadata:s:v", "rotate=90", folder / "rotated.mp4")
    return truth
