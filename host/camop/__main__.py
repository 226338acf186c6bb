"""Start camop: the program that was deployed, if there is one, or else this."""

import os
import sys
from typing import NoReturn

from camop.paths import deployed

HANDED = "CAMOP_PROGRAM"  # set in a deployed program's environment


def main() -> None:
    # A deploy is received by the installed program, so that a broken one can always be rolled back.
    if HANDED not in os.environ and sys.argv[1:2] != ["receive"] and outdated():
        restart()
    from camop import cli

    cli.main()


def outdated() -> bool:
    return str(deployed("host") or "") != os.environ.get(HANDED, "")


def restart() -> NoReturn:
    program = str(deployed("host") or "")
    environment = os.environ | {HANDED: program, "PYTHONPATH": program}
    os.execve(sys.executable, [sys.executable, "-Pm", "camop", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
