"""Export and import. An exported file is itself a gallery."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from camop.core.storage import replacing
from camop.errors import CamopError
from camop.people.gallery import FILE, DamagedError, Gallery
from camop.people.serialization import check
from camop.vision.classifier import Classifier


def export_people(gallery: Gallery, names: Sequence[str], path: Path) -> dict[str, int]:
    """Those named, or else everyone. Returns how many faces each has."""
    chosen = [gallery.enrolled(name) for name in names] or list(gallery.people())
    if not chosen:
        raise CamopError("Nobody is enrolled, so there is nothing to export. Use `camop enroll`.")
    if path.exists():
        raise CamopError(f"{path} exists already. Give a new name.")
    with replacing(path) as draft:
        return _copy(gallery, Gallery(draft), chosen)


def import_people(gallery: Gallery, path: Path) -> dict[str, int]:
    """Adds what the gallery lacks, if the whole file is sound. Returns how many faces each person gained."""
    with TemporaryDirectory(prefix=f".{FILE}.", suffix=".draft", dir=gallery.path.parent) as folder:
        source = Gallery(Path(shutil.copyfile(path, Path(folder, FILE))))  # opening it may migrate it
        try:
            if not (names := list(source.people())):
                raise DamagedError
            for face in (face for name in names for face in source.faces_of(name)):
                check(face)
            for head in source.heads():
                Classifier(head.network)
        except CamopError as error:
            raise CamopError(
                f"{path}: damaged, from a newer camop, or not made by `camop export`. Export it again."
            ) from error
        return _copy(source, gallery, names)


def _copy(source: Gallery, target: Gallery, names: Sequence[str]) -> dict[str, int]:
    added = {name: target.add(name, source.faces_of(name)) for name in names}
    for head in source.heads():
        if head.name in names:
            target.set_head(head)
    return added
