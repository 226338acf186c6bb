"""`camop index` and `camop find`: how right, how fast, how large, and what they survive."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from camop.archive.clusters import new_look, set_total
from camop.archive.crops import from_jpeg
from camop.archive.database import index_path, open_index, writing
from camop.media.video import read_video
from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.vision.engine import FaceEngine
from tools.bench import archive_formats, archive_scores
from tools.bench.archive_film import film
from tools.bench.archive_formats import ffmpeg
from tools.bench.casts import signer
from tools.bench.shell import PEERS, Run, camop, camop_alone, heading, row, run
from tools.dataset import dataset
from tools.rigs.box import CAMOP, until
from tools.rigs.indexes import dask_cluster, dump, pieces_done

HOURS, TRACKS_A_PERSON = 1000, 20


def archive_accuracy(scratch: Path) -> None:
    """Two six-minute films with known times. Everyone is enrolled after the indexing."""
    columns: list[dict[str, float]] = []
    for number, options in ((2, ()), (3, ()), (2, ("--detector", "cascade", "--method", "eigenfaces"))):
        made, os.environ["CAMOP_HOME"] = film(number), str(scratch / f"home{len(columns)}")
        camop("index", made.path, *options)
        names = archive_scores.enrol(made)
        columns.append(archive_scores.score_search(made, names) | archive_scores.score_groups(made))
    heading("measure", "film 2", "film 3", "film 2, cascade and eigenfaces")
    for measure in columns[0]:
        row(measure, [column[measure] for column in columns], 3)


def archive_speed(scratch: Path) -> None:
    """Beside ffmpeg decoding every frame on the same cores: medians of three runs, start-up included."""
    heading("film", "index, s", "ffmpeg, s", "ratio", "index, CPU s", "ffmpeg, CPU s", "ratio")
    for made in (film(), film(2, 2, preset="ultrafast")):
        ours, theirs = list[Run](), list[Run]()
        for _ in range(3):
            index_path().unlink(missing_ok=True)
            ours.append(camop("index", made.path))
            theirs.append(run("ffmpeg", "-nostdin", "-i", made.path, "-f", "null", "-"))
        wall = [median(it.wall for it in runs) for runs in (ours, theirs)]
        cpu = [median(it.cpu for it in runs) for runs in (ours, theirs)]
        row(made.path.stem, [*wall, wall[0] / wall[1], *cpu, cpu[0] / cpu[1]], 2)


def archive_peer(scratch: Path) -> None:
    """face_recognition at 2 frames a second, from 24 frames spread over the film, decoding aside."""
    path = film().path
    for number, frame in enumerate(read_video(path, every=15)):
        np.save(scratch / f"frame-{number:03}", frame.image)
    theirs = 2 * 360 * np.mean(run(PEERS, Path(__file__).with_name("archive_peer.py"), scratch).lines)
    ours = camop("index", path)
    heading("seconds", "face_recognition, which uses one core", "camop", "times as fast")
    for label, seconds in (("by the clock", ours.wall), ("of CPU", ours.cpu)):
        row(label, [theirs, seconds, theirs / seconds], 1)


def archive_memory(scratch: Path) -> None:
    """The film, and ten copies of it joined. The peak is that of the largest process."""
    heading("minutes", "peak MB", "CPU s", "index MB")
    ffmpeg("-stream_loop", 9, "-i", film().path, "-c", "copy", scratch / "hour.mp4")
    for minutes, path in ((6, film().path), (60, scratch / "hour.mp4")):
        index_path().unlink(missing_ok=True)
        done = camop_alone("index", path)
        row(minutes, [done.megabytes, done.cpu, index_path().stat().st_size / 1e6], 1)


def archive_search(scratch: Path) -> None:
    """`find` in 1,000 hours of made-up tracks, as many to the hour as the film has, start-up included."""
    made = film()
    (indexed,) = camop("index", made.path).lines
    enrolled = signer("b")[0]
    camop("enroll", "Often", enrolled)
    camop("enroll", "Seldom", photo := sorted(dataset("lfw").glob("*/*.jpg"))[0])
    _invent_tracks(round(indexed["tracks"] * 10), {"Often": 0.01, "Seldom": 0.0001})
    with open_index() as db:
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("tracks", "looks")]
    print("{} tracks in {} groups\n".format(*counts))
    time_searches(photo)


def time_searches(photo: Path) -> None:
    heading("find", "appearances", "s", "CPU s")
    for label, people in (
        ("Seldom", ["Seldom"]),
        ("Often", ["Often"]),
        ("a photo", [photo]),
        ("both", ["Often", "Seldom"]),
    ):
        runs = [camop("find", *people) for _ in range(5)]
        row(label, [len(runs[0].lines), median(it.wall for it in runs), median(it.cpu for it in runs)], 2)


def _invent_tracks(each_hour: int, shares: dict[str, float]) -> None:
    """Strangers are drawn from the spread of real embeddings, so that they are as alike as real ones."""
    photos, random = FaceEngine(), np.random.default_rng(0)
    matcher, total = Matcher.load(Gallery(), photos.recognizer), HOURS * each_hour
    folders = islice((it for it in sorted(dataset("lfw").iterdir()) if it.is_dir()), 1, 801)
    real = np.array([photos.subject(str(min(folder.iterdir()))).embedding for folder in folders])

    def strangers(count: int) -> np.typing.NDArray[np.float32]:
        rows = random.standard_normal((count, len(real)), np.float32) @ real
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    people = np.vstack(
        [*(matcher.faces_of(name)[-1] for name in shares), strangers(total // TRACKS_A_PERSON)]
    )
    rest = (1 - sum(shares.values())) / (len(people) - len(shares))
    odds = [*shares.values(), *[rest] * (len(people) - len(shares))]
    with open_index() as db, writing(db):
        looks = np.array([new_look(db) for _ in people])
        for look, person in zip(looks.tolist(), people, strict=True):
            set_total(db, look, person)
        for hour in range(HOURS):
            add = "INSERT INTO contents (fingerprint, seconds, rate, complete) VALUES (?, 3600, 30, 1)"
            content, path = db.execute(add, (hour,)).lastrowid, f"/archive/{hour}.mp4".encode()
            db.execute(
                "INSERT INTO files (path, given, stamp, content) VALUES (?, ?, '', ?)", (path, path, content)
            )
            who, starts = (
                random.choice(len(people), each_hour, p=odds),
                np.linspace(0, 3597, each_hour).tolist(),
            )
            faces = (0.8 * people[who] + 0.6 * strangers(each_hour)).astype("<f2")
            db.executemany(
                "INSERT INTO tracks (content, start, end, look, quality, embedding, places)"
                " VALUES (?1, ?2, ?2 + 3, ?3, 0.9, ?4, zeroblob(60))",
                zip([content] * each_hour, starts, looks[who].tolist(), map(bytes, faces), strict=True),
            )


def archive_recovery(scratch: Path) -> None:
    """Whether every row of the index is the same as after a clean run."""
    path = film().path
    camop("index", path)
    clean = dump()

    @contextmanager
    def under_way(pieces: int, *options: str) -> Iterator[subprocess.Popen[bytes]]:
        with subprocess.Popen([CAMOP, "index", path, *options], stdout=subprocess.DEVNULL) as process:
            until(lambda: pieces_done() >= pieces, 300)
            yield process

    index_path().unlink()
    for pieces in (2, 8):
        with under_way(pieces) as process:
            process.kill()
        print(f"killed with {pieces_done()} pieces stored")
    camop("index", path)
    print(f"resumed: {'the same' if dump() == clean else 'DIFFERENT'}, in {len(clean)} rows")
    index_path().unlink()
    with dask_cluster(scratch) as (address, workers), under_way(4, "--scheduler", address):
        workers[0].kill()
        print(f"one of two Dask workers killed with {pieces_done()} pieces stored")
    print(f"on Dask: {'the same' if dump() == clean else 'DIFFERENT'}")


def archive_files(scratch: Path) -> None:
    """The odd files, and three signers in thirteen kinds of video. Lean is that of the stored faces."""
    odd = camop("index", dataset("odd_files")).lines
    print(f"{len(odd)} of {len(list(dataset('odd_files').iterdir()))} odd files indexed\n")
    index_path().unlink()
    truth = archive_formats.rewritten(scratch / "formats")
    camop("index", scratch / "formats")
    for who in truth:
        camop("enroll", who, signer(who)[0])
    found = {who: camop("find", who).lines for who in truth}
    heading("file", "appearances of 4", "worst edge, s", "least score", "most lean, degrees")
    for name in archive_formats.FORMATS:
        lines = {who: [it for it in each if Path(it["file"]).name == name] for who, each in found.items()}
        errors = [
            min((max(abs(it["start"] - start), abs(it["end"] - end)) for it in lines[who]), default=np.inf)
            for who, spans in truth.items()
            for start, end in spans
        ]
        scores = [it["score"] for each in lines.values() for it in each]
        row(
            name,
            [len(scores), max(errors), min(scores, default=0), _most_lean(scratch / "formats" / name)],
            2,
        )


def _most_lean(path: Path) -> float:
    query = (
        "SELECT jpeg FROM crops JOIN tracks ON track = tracks.id JOIN files USING (content) WHERE path = ?"
    )
    with open_index() as db:
        crops = [from_jpeg(jpeg) for (jpeg,) in db.execute(query, (os.fsencode(path),))]
    detector = FaceEngine().detector
    return max(abs(detector.detect_cropped(crop).roll) for crop in crops)


def archive_photos(scratch: Path) -> None:
    """10,000 different photos of 250x250, and then the same folder again."""
    sources = sorted(dataset("lfw").glob("*/*.jpg"))
    for number in range(10_000):
        (folder := scratch / "photos" / str(number // 500)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.JPG").write_bytes(sources[number % len(sources)].read_bytes() + b"%d" % number)
    heading("run", "files", "s", "CPU s")
    for label in ("first", "unchanged"):
        done = camop("index", scratch / "photos")
        row(label, [len(done.lines), done.wall, done.cpu], 1)


BENCHMARKS = (
    archive_accuracy,
    archive_speed,
    archive_peer,
    archive_memory,
    archive_search,
    archive_recovery,
    archive_files,
    archive_photos,
)
