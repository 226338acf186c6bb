#!/usr/bin/env python3
"""Push the models, and on request more, to a camop box over your own ssh. See docs/deploy.md."""

import argparse
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", metavar="HOST", help="as you would give it to ssh")
    parser.add_argument(
        "--models", type=Path, default=ROOT / "models", metavar="DIR", help="[default: models/]"
    )
    parser.add_argument("--program", action="store_true", help="push host/ too; the service restarts")
    parser.add_argument("--firmware", action="store_true", help="push device/ too, and flash the board")
    parser.add_argument("--gallery", action="store_true", help="add the people enrolled here")
    parser.add_argument("--rollback", action="store_true", help="go back one release instead")
    parser.add_argument("--dry-run", action="store_true", help="say what would be done")
    parser.add_argument("--ssh", default="ssh", metavar="COMMAND", help="such as 'ssh -p 2222'")
    parser.add_argument("--camop", default="camop", metavar="COMMAND", help="how to start camop on the box")
    return parser.parse_args()


def deploy(asked: argparse.Namespace) -> None:
    from camop.errors import CamopError, explained
    from camop.people.gallery import Gallery
    from camop.service.deploy.send import Offer, send

    offer = Offer(asked.firmware, asked.rollback, asked.dry_run)
    try:
        if not (asked.models / "manifest.json").is_file():
            raise CamopError(f"{asked.models} has no manifest.json. Name a folder like models/.")
        offer.add_part("models", asked.models)
        if asked.program:
            offer.add_part("host", ROOT / "host")
        if asked.program or asked.firmware:
            offer.add_part("device", ROOT / "device")
        if asked.gallery:
            offer.add_gallery(Gallery())
        send(offer, [*shlex.split(asked.ssh), "-T", "--", asked.host, f"{asked.camop} receive"], print)
    except (CamopError, OSError) as error:
        sys.exit(explained(error))


if __name__ == "__main__":
    options, python = arguments(), ROOT / ".venv/bin/python"
    if not find_spec("camop"):
        if not python.exists() or Path(sys.executable) == python:
            sys.exit(f"Run `make` in {ROOT} first.")
        os.execv(python, [str(python), *sys.argv])
    deploy(options)
