"""Whether the running service has taken a new release, and works as well as it did before."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from camop.core.paths import PACKAGE, deployed, in_use
from camop.errors import CamopError
from camop.service.remote.client import Service

TO_LOAD, TO_RECOVER, STEADY = 60.0, 8.0, 2.5  # seconds; the last is longer than between two looks at a face
VITAL = {"models", "detector", "recognizer", "bodies", "gallery", "settings", "board", "camera"}


def state_now(home: Path) -> dict[str, Any] | None:
    with suppress(CamopError):
        if service := Service.find(home):
            return dict(service.call("state"))
    return None


def check_health(home: Path, before: dict[str, Any]) -> None:
    host = deployed("host")
    wanted = str(in_use("models")), str(host / "camop" if host else PACKAGE)
    deadline, well_since, complaint = time.monotonic() + TO_LOAD, None, None
    while (now := time.monotonic()) < deadline or well_since:
        state = state_now(home)
        loaded = state and (state["health"]["models"], state["health"]["program"]) == wanted
        complaint = _complaint(state, before) if state else "it does not answer"
        if (
            state
            and (loaded or state["faults"].get("models"))
            and state["status"] not in ("starting", "homing")
        ):
            deadline = min(deadline, now + TO_RECOVER)
        well_since = (well_since or now) if loaded and not complaint else None
        if well_since and now - well_since > STEADY:
            return
        time.sleep(0.2)
    raise CamopError(f"The service failed its health check ({complaint or 'it did not load the release'}).")


def _complaint(state: dict[str, Any], before: dict[str, Any]) -> str | None:
    for part in VITAL.intersection(state["faults"]).difference(before["faults"]):
        return str(state["faults"][part])
    if before["health"]["fps"] and not state["health"]["fps"]:
        return "it sees no frames"
    return "it lost the presenter" if before["target"] and not state["target"] else None
