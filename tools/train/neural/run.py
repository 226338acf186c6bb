"""One training's folder, and the models folder that it adds to."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file

from camop.errors import CamopError
from camop.paths import shipped
from camop.storage import write_whole
from tools.train.networks import Network, name_of, trained
from tools.train.neural.loop import Plan
from tools.train.publish import publish

FORMAT = 1


class Run:
    def __init__(
        self, out: Path, kind: str, plan: Plan, start: Path | None, data: Mapping[str, object]
    ) -> None:
        """A folder that was begun with another plan, start or data is refused."""
        self.folder, self.models, self.plan, self._start = out / kind, out / "models", plan, start
        if self.models.resolve() == shipped("models").resolve():
            raise CamopError(f"{self.models} holds the shipped models. Give another --out.")
        asked = {"format": FORMAT, "start": start, **data}
        asked |= {key: getattr(plan, key) for key in ("steps", "batch", "rate", "fresh")}
        request, path = json.dumps(asked, indent=2, default=lambda file: str(file.resolve())), self._request
        if not path.exists():
            out.mkdir(parents=True, exist_ok=True)
            self._claim()
            write_whole(path, request.encode())
        elif path.read_text() != request:
            raise CamopError(
                f"{self.folder} was begun with other options. Repeat those in {path.name}, give another"
                " --out, or delete that folder."
            )

    def first(self, kind: type[Network]) -> Network:
        """The network as it is before training."""
        torch.manual_seed(0)
        try:
            return kind() if self.plan.fresh else trained(kind(), self._start)
        except (SafetensorError, RuntimeError) as error:
            name = kind.__name__.lower()
            raise CamopError(f"{self._start}: not a {name}'s weights. Give a {name}.safetensors.") from error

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

    @property
    def _request(self) -> Path:
        return self.folder / "request.json"

    def _claim(self) -> None:
        if self.folder.exists():
            raise CamopError(f"{self.folder} is there already, and is no training's. Give another --out.")
        self.folder.mkdir(mode=0o700)  # it will hold faces
