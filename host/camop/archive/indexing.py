"""Index files. Workers scan in any order, and one writer stores in the plan's, so every run ends the same."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait

from camop.archive import workers
from camop.archive.database import Database, open_index, writing
from camop.archive.files import files_under, files_where, located, remove_files
from camop.archive.planning import Plan, Planner, sources_of
from camop.archive.reembed import adopt
from camop.archive.scan import engine, scan
from camop.archive.types import Findings, Outcome, Recipe
from camop.archive.writer import Writer
from camop.errors import CamopError, explained

AHEAD = 16  # pieces in hand for each worker, so that one slow piece idles nobody
COMMIT_EVERY = 0.5  # seconds

Step = tuple[Plan, Future[Findings] | None]


def index(
    paths: Sequence[str],
    *,
    detector: str = "neural",
    method: str = "neural",
    afresh: bool = False,
    prune: bool = False,
    threads: int | None = None,
    fork: bool = False,
    scheduler: str | None = None,
    note: Callable[[str], object] = lambda _: None,
    progress: Callable[[float], object] = lambda _: None,
) -> Generator[Outcome, None, None]:
    """One outcome for each file, as it is stored. With no paths, it only looks for files that are missing.

    `fork` is quicker than threads, but safe only in camop's own program.
    `progress` is told the share that is done.
    """
    recognizer = engine(detector, method)[1]  # loaded before the workers fork, and so only once
    recipe, failed = Recipe(detector, method, recognizer.hash), list[Outcome]()
    with open_index(create=True) as db:
        adopt(db, recognizer, note)
        present = [path for path in paths if located(path).exists() or not files_under(db, located(path))]
        sources = sources_of(present, lambda given, fault: failed.append(Outcome(given, "failed", fault)))
        yield from failed
        writer, total = Writer(db, recognizer, detector), sum(source.size for source in sources)
        local = workers.processes if fork else workers.threads
        crew = workers.cluster(scheduler) if scheduler else local(threads or workers.cores())
        with crew as (executor, count):
            plans = map(Planner(db, recipe, afresh, 0 if scheduler else count).plan, sources)
            for batch in _batches(_steps(plans, executor), AHEAD * count):
                yield from writer.store([(plan, _result(plan, future)) for plan, future in batch])
                progress(writer.bytes_done / max(total, 1))
        yield from _missing(db, paths, prune)


def _steps(plans: Iterator[Plan], executor: Executor) -> Iterator[Step]:
    for plan in plans:
        if not (pieces := plan.pieces[plan.done :]):
            yield plan, None
        for piece in pieces:
            try:
                yield plan, executor.submit(scan, piece)
            except BrokenExecutor as error:
                raise _lost(plan) from error


def _batches(steps: Iterator[Step], ahead: int) -> Iterator[list[Step]]:
    """Finished steps, in order. A commit for each photo would take longer than its scan."""
    running, batch, due = deque[Step](), list[Step](), time.monotonic() + COMMIT_EVERY
    while True:
        while len(running) < ahead and (step := next(steps, None)):
            running.append(step)
        if not running:
            break
        future = running[0][1]
        if future is None or wait([future], max(due - time.monotonic(), 0)).done or future.cancelled():
            batch.append(running.popleft())
        if time.monotonic() >= due:
            if batch:
                yield batch
            batch, due = [], time.monotonic() + COMMIT_EVERY
    yield batch


def _result(plan: Plan, future: Future[Findings] | None) -> Findings | str | None:
    """Whatever one file does to its scan, the rest go on."""
    try:
        return future.result() if future else None
    except (BrokenExecutor, CancelledError) as error:
        raise _lost(plan) from error
    except (CamopError, OSError) as error:
        return explained(error)
    except Exception as error:
        cause = type(error).__name__
        return f"{plan.source.given}: cannot be scanned ({cause}). Convert it to an MP4 or a JPEG."


def _lost(plan: Plan) -> CamopError:
    cure = "Index again to resume; with fewer --threads if memory is short."
    return CamopError(f"The workers were lost at about {plan.source.given}. {cure}")


def _missing(db: Database, paths: Sequence[str], prune: bool) -> list[Outcome]:
    files = [file for path in paths for file in files_under(db, located(path))] if paths else files_where(db)
    missing = [file for file in dict.fromkeys(files) if not file.online]
    with writing(db):
        remove_files(db, missing if prune else ())
    return [Outcome(file.given, "pruned" if prune else "offline", seconds=file.seconds) for file in missing]
