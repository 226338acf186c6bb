"""Hand this process over to the program that was deployed."""

import os
import sys
from typing import NoReturn

from camop.core.paths import deployed

HANDED = "CAMOP_PROGRAM"  # set in a deployed program's environment


def outdated() -> bool:
    return str(deployed("host") or "") != os.environ.get(HANDED, "")


def restart() -> NoReturn:
    program = str(deployed("host") or "")
    environment = os.environ | {HANDED: program, "PYTHONPATH": program}
    os.execve(sys.executable, [sys.executable, "-Pm", "camop", *sys.argv[1:]], environment)
