"""Start camop: the program that was deployed, if there is one, or else this."""

import os
import sys

from camop.service.deploy.reexec import HANDED, outdated, restart


def main() -> None:
    # A deploy is received by the installed program, so that a broken one can always be rolled back.
    if HANDED not in os.environ and sys.argv[1:2] != ["receive"] and outdated():
        restart()
    from camop import cli

    cli.main()


if __name__ == "__main__":
    main()
