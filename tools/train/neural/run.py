"""One training's folder, and the models folder that it adds to."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from camop.core.paths import shipped
from camop.core.storage import write_whole
from camop.errors import CamopError
from camop.media.stills import files_in
from tools.train.networks import Network, name_of, trained
from tools.train.neural.loop import STATE, Plan
from tools.train.publish import publish

REQUEST, FORMAT = "camop-training.json", 1


class Run:
    def __init__(
        self, out: Path, kind: str, plan: Plan, start: Path | None, data: Mapping[str, object]
    ) -> None:
        """Training that was begun with another plan, start or data is never resumed, nor thrown away."""
        self.folder, self.models, self.plan, self._start = out / kind, out / "models", plan, start
        if self.models.resolve() == shipped("models").resolve():
            raise CamopError(f"{self.models} holds the shipped models. Give another --out.")
        if start and plan.fresh:
            raise CamopError("--start and --fresh both say where to begin. Give one.")
        asked = {"format": FORMAT, "start": start, **data}
        asked |= {key: getattr(plan, key) for key in ("steps", "batch", "rate", "fresh")}
        request, path = json.dumps(asked, indent=2, default=self._described), self.folder / REQUEST
        if path.exists() and path.read_text() == request:
            return
        if self.folder.exists():
            if not path.exists() or (self.folder / STATE).exists():
                raise CamopError(
                    f"{self.folder} was made with other options or files. Give another --out, or delete it."
                )
            shutil.rmtree(self.folder)  # it holds only copies of pictures
        self.folder.mkdir(mode=0o700, parents=True)  # it will hold pictures of people
        write_whole(path, request.encode())

    def first(self, kind: type[Network]) -> Network:
        """The network as it is before training."""
        torch.manual_seed(0)
        try:
            network: Network = kind()
            return network if self.plan.fresh else trained(network, self._start)
        except (SafetensorError, RuntimeError) as error:
            name = kind.__name__.lower()
            raise CamopError(
                f"{self._start}: not the {name} network's weights. Give a training's {name}.safetensors."
            ) from error

    @contextmanager
    def trial(self, network: Network, int8: bytes) -> Iterator[Path]:
        """A models folder with the new network in it. Unless an error is raised, it is then adopted."""
        name, draft = name_of(network), self.folder / "trial"
        save_file(network.state_dict(), self.folder / f"{name}.safetensors")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(self.models if self.models.exists() else shipped("models"), draft)
        publish(name, int8, draft)
        yield draft
        self.models.mkdir(exist_ok=True)
        for file in draft.iterdir():
            file.replace(self.models / file.name)
        draft.rmdir()
        print(
            f"Try it with CAMOP_MODELS={self.models}, and send it with tools/deploy.py --models {self.models}"
        )

    def _described(self, source: Path) -> str:
        ours, theirs = self.folder.resolve(), source.resolve()
        if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
            raise CamopError(f"{self.folder} and {source} are one within the other. Give another --out.")
        sizes = [file.stat().st_size for file in (files_in(source) if source.is_dir() else [source])]
        return f"{theirs}: {len(sizes)} files, {sum(sizes)} bytes"
